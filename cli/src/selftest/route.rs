//! The routes that a self-test forces.

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use serde::Serialize;

/// A value of `ZEGLASS_ROUTE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    Auto,
    ZeroCopy,
    Staged,
    Copy,
}

impl Route {
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}

pub fn routes_to_test(asked: &[Route]) -> Result<Vec<Route>> {
    let mut routes = Route::value_variants().to_vec();
    let setting = std::env::var("ZEGLASS_ROUTE").unwrap_or_default();
    if !asked.is_empty() {
        routes.retain(|route| asked.contains(route));
    } else if !setting.trim().is_empty() {
        let route = Route::from_str(setting.trim(), true);
        routes = vec![route.map_err(|_| anyhow!("ZEGLASS_ROUTE={setting} names no route"))?];
    }
    Ok(routes)
}
