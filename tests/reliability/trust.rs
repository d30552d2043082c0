//! What the library must not hand to other programs, or take from them.

use crate::scene::*;

#[test]
fn every_descriptor_that_sharing_opens_is_close_on_exec() {
    each_route(|gl| {
        let (canvas, before) = (Canvas::new(), open_files());
        let scene = Scene::new(gl, &canvas).unwrap();
        let program = scene.context.build(KERNEL, "").unwrap();
        let scene = scene.launching(&program).unwrap();
        scene.frame(&canvas).unwrap();
        for file in open_files().iter().filter(|file| !before.contains(file)) {
            assert!(!file.is_inherited || file.is_llvmpipes(), "{file:?}");
        }
    });
}

#[test]
fn an_unknown_setting_is_reported_though_no_log_was_asked_for() {
    let process = Process::new().without("ZEGLASS_LOG");
    process.env("ZEGLASS_ROUTE", "fastest").run(|| {
        cycle(&gl_context()).unwrap();
        let log = log();
        assert_eq!(log.lines().count(), 1);
        log.assert_has(&["ZEGLASS_ROUTE=fastest", "zero-copy, staged, copy"]);
    });
}

mod icd {
    use super::*;

    #[test]
    fn a_set_uid_process_ignores_the_settings_that_name_files() {
        let settings = [
            "ZEGLASS_OCLOC",
            "ZEGLASS_ZE_LOADER",
            "ZEGLASS_CACHE_DIR",
            "XDG_CACHE_HOME",
            "HOME",
            "PATH",
        ];
        let process = Process::new().env("PRIVILEGED", "1");
        crate::stand_in::run(process, &settings.map(|name| (name, "planted")), |folder| {
            let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
            context.build(KERNEL, "").unwrap().kernel("invert").unwrap();
            assert!(!folder.join("planted").exists());
        });
    }
}
