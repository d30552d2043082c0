//! `zeglass demo` and `scripts/demo`.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::fixtures::*;

const SMALL: [&str; 3] = ["demo", "--size", "320x180"];

struct Picture {
    size: [usize; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn read(file: &Path) -> Self {
        let mut reader = png::Decoder::new(BufReader::new(File::open(file).unwrap()))
            .read_info()
            .unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let info = reader.next_frame(&mut bytes).unwrap();
        Self {
            size: [info.width, info.height].map(|side| side as usize),
            pixels: bytes.as_chunks().0.into(),
        }
    }

    /// The picture that this command writes, and what it prints.
    fn made_by(command: &mut Command) -> (Self, String) {
        let root = Root::new();
        let text = command
            .arg("--output")
            .arg(root.join("a picture.png"))
            .exits(0)
            .out;
        (Self::read(&root.join("a picture.png")), text)
    }

    /// The mean colour of each cell of a 16 by 9 grid.
    fn cells(&self) -> Vec<f64> {
        let [width, height] = self.size;
        let mut cells = vec![0.0; 16 * 9 * 3];
        for (at, pixel) in self.pixels.iter().enumerate() {
            let cell = at / width * 9 / height * 16 + at % width * 16 / width;
            for (channel, value) in pixel.iter().enumerate() {
                cells[cell * 3 + channel] += f64::from(*value) * 144.0 / self.pixels.len() as f64;
            }
        }
        cells
    }

    /// Sizes and frames differ in detail, but a missing stage or a flipped picture is far off.
    #[track_caller]
    fn assert_is_the_galaxy(&self) {
        let manual = Self::read(&support::repository().join("docs/demo.png"));
        for (at, (found, expected)) in self.cells().iter().zip(manual.cells()).enumerate() {
            assert!(
                (found - expected).abs() < 14.0,
                "cell {}: {found} for {expected}",
                at / 3
            );
        }
    }
}

pub fn assert_is_the_galaxy(file: &Path) {
    Picture::read(file).assert_is_the_galaxy();
}

mod stock {
    use super::*;

    #[test]
    fn without_a_display_it_writes_the_galaxy_to_a_png() {
        let root = Root::new();
        let mut demo = zeglass(&SMALL);
        let text = demo
            .args(["--frames", "2"])
            .env_remove("DISPLAY")
            .current_dir(root.path())
            .exits(0)
            .out;
        assert_eq!(text.matches(": copy (").count(), 3, "{text}");
        assert_has(&text, "ms at 320x180, median of 2\nwrote demo.png\n");
        assert_is_the_galaxy(&root.join("demo.png"));
    }

    #[test]
    fn with_a_display_the_galaxy_is_in_a_window_until_escape() {
        let root = Root::new();
        let mut demo = command("timeout", &["300"]);
        demo.arg(executable()).args(SMALL).current_dir(root.path());
        let mut demo = demo.stdout(Stdio::null()).spawn().unwrap();
        let find = [
            "120",
            "xdotool",
            "search",
            "--sync",
            "--onlyvisible",
            "--name",
            "zeglass demo",
        ];
        let window = command("timeout", &find).exits(0).out;
        let shows_the_core = (0..600).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(200));
            let dump = command("xwd", &["-silent", "-id", window.trim()])
                .output()
                .unwrap()
                .stdout;
            let pixels = dump[dump.len() - 320 * 180 * 4..].as_chunks::<4>().0;
            let brightness = |x: usize, y: usize| pixels[y * 320 + x][1];
            brightness(160, 85) > 200 && brightness(10, 10) < 60
        });
        command("xdotool", &["key", "--window", window.trim(), "Escape"])
            .output()
            .unwrap();
        assert!(demo.wait().unwrap().success());
        assert!(shows_the_core);
        assert!(root.snapshot().is_empty());
    }

    #[test]
    fn without_apt_or_a_gpu_the_script_runs_over_the_installed_opencl() {
        let root = Root::new();
        let mut script = root.script_without(&["apt", "dpkg"], "demo", &SMALL[1..]);
        let output = script
            .args(["--frames", "2"])
            .current_dir(root.path())
            .exits(0);
        assert_has(&output.out, POCL);
        assert_is_the_galaxy(&root.join("demo.png"));

        let no_drivers = script.env("OCL_ICD_VENDORS", root.path()).exits(2);
        assert_has(&no_drivers.err, "sudo apt install pocl-opencl-icd\n");
    }

    #[test]
    fn the_librarys_log_reaches_whoever_asks_for_it() {
        let demo = |name, value| {
            let mut demo = zeglass(&SMALL);
            demo.args(["--frames", "1", "--output", "/dev/null"])
                .env(name, value)
                .exits(0)
                .err
        };
        assert_has(&demo("ZEGLASS_LOG", "info"), "route=copy");
        assert_has(
            &demo("ZEGLASS_ROUTE", "fast"),
            "ZEGLASS_ROUTE=fast is unknown",
        );
    }

    #[test]
    fn bad_arguments_are_named() {
        for [option, value] in [["--size", "0x0"], ["--size", "big"], ["--frames", "0"]] {
            assert_has(&zeglass(&["demo", option, value]).exits(2).err, option);
        }
        let output = zeglass(&SMALL)
            .args(["--frames", "1", "--output", "/dev/full"])
            .exits(2);
        assert_has(&output.err, "cannot write /dev/full");
    }
}

mod soft {
    use super::*;

    #[test]
    fn the_script_draws_the_galaxy_without_a_copy_and_says_where() {
        let root = Root::new();
        let mut script = script("demo", &SMALL[1..]);
        let output = script
            .args(["--frames", "2"])
            .current_dir(root.path())
            .exits(0);
        assert_has(
            &output.err,
            "as the driver of this machine's Level Zero device",
        );
        assert_eq!(
            output.out.matches(": zero-copy (").count(),
            3,
            "{}",
            output.out
        );
        assert_is_the_galaxy(&root.join("demo.png"));
    }

    #[test]
    fn every_route_gives_the_same_picture_and_the_galaxy_turns() {
        let picture = |route: &str, frames| {
            let (picture, text) = Picture::made_by(
                zeglass(&SMALL)
                    .args(["--frames", frames])
                    .env("ZEGLASS_ROUTE", route),
            );
            assert_has(&text, &format!("route of the picture: {route} ("));
            picture.pixels
        };
        let expected = picture("zero-copy", "2");
        support::assert_same(&picture("staged", "2"), &expected);
        support::assert_same(&picture("copy", "2"), &expected);
        assert!(picture("zero-copy", "1") != expected);
    }
}
