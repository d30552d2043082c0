//! zeglass works, but programs do not get it unless they are started with `zeglass run`.

use super::{Finding, quoted, warning};
use crate::doctor::survey::Survey;
use crate::probe::Platform;

pub fn of(survey: &Survey) -> Vec<Finding> {
    if survey.library.is_err() {
        return Vec::new();
    }
    let vendors = vendors_platforms(survey);
    if vendors.is_empty() {
        return Vec::from_iter(driver_out_of_reach(survey).or_else(|| layer_not_loaded(survey)));
    }
    // With the layer, a program can share on whichever platform it takes.
    if survey.layer_loaded {
        return Vec::new();
    }
    let mut findings = vec![layer_recommended(survey, &vendors)];
    findings.extend(driver_out_of_reach(survey).map(|finding| Finding {
        fix: format!("none is needed with the layer; otherwise {}", finding.fix),
        ..finding
    }));
    findings
}

/// The names of the other platforms that drive a GPU.
fn vendors_platforms(survey: &Survey) -> Vec<&str> {
    let platforms = survey
        .usable_platforms()
        .into_iter()
        .map(|usable| usable.platform);
    let vendors = platforms.filter(|platform| !platform.is_zeglass() && platform.has_gpu());
    vendors.map(|platform| platform.name.as_str()).collect()
}

fn layer_recommended(survey: &Survey, vendors: &[&str]) -> Finding {
    let mut fix = load_the_layer(survey);
    if let Some(hidden) = &survey.would_hide {
        fix += &format!(
            ". `zeglass run --icd` would hide {} from that program",
            list(&hidden.run_icd)
        );
        if !hidden.register_prefer.is_empty() {
            let names = list(&hidden.register_prefer);
            fix += &format!(", and `zeglass register --prefer` {names} from every program");
        }
        fix += "; whatever needs that platform, such as OpenVINO or VA-API sharing, would stop";
    }
    let cause = format!(
        "programs use {} without the layer, which keeps the driver and all its features, and \
         shares the objects that it refuses",
        list(vendors)
    );
    warning("layer-recommended", cause, fix)
}

fn list(names: &[impl AsRef<str>]) -> String {
    Vec::from_iter(names.iter().map(AsRef::as_ref)).join(" and ")
}

fn load_the_layer(survey: &Survey) -> String {
    let for_all = match (&survey.loader, &survey.library) {
        (Ok(loader), Ok(library)) if !loader.reads_layer_files() => {
            format!("set OPENCL_LAYERS={}", quoted(&library.to_string_lossy()))
        }
        _ => "sudo zeglass register --layer".into(),
    };
    format!("{for_all}; or start the program with `zeglass run --keep-drivers`")
}

/// zeglass has a device, but a program that takes platform 0 does not get it.
fn driver_out_of_reach(survey: &Survey) -> Option<Finding> {
    let platforms = survey.platforms.as_ref().ok()?;
    let or_run = |fix: &str| format!("{fix}; or start the program with `zeglass run`");
    match platforms.iter().position(Platform::is_zeglass) {
        Some(0) => None,
        Some(_) => {
            let first = &platforms[0].name;
            let hidden = survey
                .would_hide
                .as_ref()
                .map(|hidden| list(&hidden.register_prefer));
            let hidden = hidden
                .filter(|names| !names.is_empty())
                .unwrap_or(first.clone());
            Some(warning(
                "not-first",
                format!("{first} is listed before zeglass, and most programs take the first"),
                or_run(&format!(
                    "sudo zeglass register --prefer, which hides {hidden}"
                )),
            ))
        }
        None => survey.zeglass.is_some().then(|| {
            warning(
                "not-registered",
                "zeglass has a device, but the OpenCL loader does not list it",
                or_run("sudo zeglass register"),
            )
        }),
    }
}

fn layer_not_loaded(survey: &Survey) -> Option<Finding> {
    let first = survey.platforms.as_ref().ok()?.first()?;
    let cause = format!(
        "{} has no GL sharing, and programs do not load the layer",
        first.name
    );
    (!first.sharing).then(|| warning("layer-not-loaded", cause, load_the_layer(survey)))
}
