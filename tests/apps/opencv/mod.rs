//! OpenCV shares anew in each call, copies a texture's bytes without asking for their order, and asks
//! GLX for the context even on Wayland.

use std::env;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use support::{Process, log};

/// Two textures in each direction and a buffer, in each of three frames.
const SHARED_OBJECTS: usize = 15;

const SOCKET: &str = "zeglass";

/// A Wayland compositor with no screen.
struct Weston(Child);

impl Weston {
    fn start(runtime_folder: &Path) -> Self {
        let mut command = Command::new("setpriv");
        command.args([
            "--pdeathsig",
            "TERM",
            "weston",
            "--no-config",
            "--idle-time=0",
        ]);
        command.args(["--backend=headless-backend.so", "--shell=kiosk-shell.so"]);
        command.arg(format!("--socket={SOCKET}"));
        let weston = Self(
            command
                .env("XDG_RUNTIME_DIR", runtime_folder)
                .spawn()
                .unwrap(),
        );
        support::eventually("Weston's socket", || runtime_folder.join(SOCKET).exists());
        weston
    }
}

impl Drop for Weston {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn build() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencv");
    std::fs::create_dir_all(&folder).unwrap();
    let mut make = Command::new("flock");
    make.current_dir(&folder).args([".", "make", "-s", "-f"]);
    make.arg(support::repository().join("tests/apps/opencv/Makefile"));
    assert!(make.status().unwrap().success());
    folder.join("interop")
}

fn interop(window_system: &str) -> Command {
    let mut command = Command::new(build());
    command
        .arg(window_system)
        .env("OPENCV_OPENCL_CACHE_ENABLE", "0");
    // The software device's runtime needs a newer TBB than the one that OpenCV would load first.
    if let Some(runtime) = env::var_os("SOFTZE_RUNTIME") {
        let tbb = Path::new(&runtime).with_file_name("libtbb.so.12");
        let others = env::var("LD_PRELOAD").unwrap_or_default();
        command.env("LD_PRELOAD", format!("{others}:{}", tbb.display()));
    }
    command
}

#[track_caller]
fn assert_right(command: &mut Command) {
    let output = command.stderr(std::io::stderr()).output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    assert_eq!(output.stdout, b"3 frames are right\n");
    let log = log();
    assert_eq!(log.routes().len(), SHARED_OBJECTS);
    assert!(!log.has(&["warn"]));
}

#[test]
fn its_four_interop_calls_are_exact_on_glx() {
    Process::new()
        .seconds(240)
        .run(|| assert_right(&mut interop("glx")));
}

#[test]
fn its_four_interop_calls_are_exact_in_a_wayland_window() {
    Process::new().seconds(240).without("DISPLAY").run(|| {
        let folder = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .unwrap();
        let _weston = Weston::start(folder.path());
        assert_right(interop("wayland").env("WAYLAND_DISPLAY", folder.path().join(SOCKET)));
    });
}
