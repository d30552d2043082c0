//! Debian's LibreOffice, which uses only platforms whose vendor is on its list.

use std::fs;

use crate::fixtures::*;

/// OpenCL is allowed, and nothing is sent anywhere.
const OPTIONS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
  <item oor:path="/org.openoffice.Office.Common/Misc">
    <prop oor:name="UseOpenCL"><value>true</value></prop>
    <prop oor:name="CrashReport"><value>false</value></prop>
  </item>
  <item oor:path="/org.openoffice.Office.Jobs/Jobs/org.openoffice.Office.Jobs:Job['UpdateCheck']/Arguments">
    <prop oor:name="AutoCheckEnabled"><value>false</value></prop>
  </item>
</oor:items>
"#;

/// What LibreOffice records of the devices, once it has opened a spreadsheet in a new profile.
fn device_log(flags: &[&str]) -> String {
    let profile = tempfile::tempdir().unwrap();
    let folder = profile.path();
    fs::create_dir(folder.join("user")).unwrap();
    fs::write(folder.join("user/registrymodifications.xcu"), OPTIONS).unwrap();
    fs::write(folder.join("sheet.csv"), "1,=2*A1\n").unwrap();
    zeglass(&["run"])
        .args(flags)
        .args(["timeout", "300", "soffice", "--headless", "--norestore"])
        .arg(format!("-env:UserInstallation=file://{}", folder.display()))
        .args([
            "-env:CrashDumpEnable=false",
            "--convert-to",
            "ods",
            "sheet.csv",
        ])
        .current_dir(folder)
        .exits(0);
    fs::read_to_string(folder.join("cache/opencl_devices.log")).unwrap()
}

#[test]
fn it_selects_the_device_only_under_the_vendors_name() {
    for (flags, is_selected) in [(&["--vendor-name"][..], true), (&[], false)] {
        let log = device_log(flags);
        assert_has(&log, "Platform Name: zeglass");
        assert_has(&log, &format!("Selected: {is_selected}"));
    }
}
