//! Picks the route of a shared object. Pure: the objections are gathered elsewhere.

use crate::sharing::policy::Route;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub route: Route,
    pub reason: String,
}

/// The fastest route without an objection, and what spoke against the faster ones.
/// An error says why no route is left.
pub fn choose(
    forced: Option<Route>,
    objection: impl Fn(Route) -> Option<String>,
) -> Result<Choice, String> {
    if let Some(route) = forced {
        return match objection(route) {
            None => Ok(Choice {
                route,
                reason: "forced by ZEGLASS_ROUTE".into(),
            }),
            Some(why) => Err(format!(
                "ZEGLASS_ROUTE={} is impossible: {why}",
                route.name()
            )),
        };
    }
    let mut objections = Vec::new();
    for route in Route::ALL {
        let Some(why) = objection(route) else {
            let reason = match objections.is_empty() {
                true => "the device can use GL's own memory".into(),
                false => objections.join("; "),
            };
            return Ok(Choice { route, reason });
        };
        if objections.last() != Some(&why) {
            objections.push(why);
        }
    }
    Err(objections.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `objections` are those to the routes, fastest first.
    fn chosen(forced: Option<Route>, objections: &[&str]) -> Result<Choice, String> {
        choose(forced, |route| {
            objections.get(route as usize).map(|why| why.to_string())
        })
    }

    #[test]
    fn the_fastest_route_without_an_objection_is_taken() {
        let route = |objections| chosen(None, objections).map(|choice| choice.route);
        assert_eq!(route(&[]), Ok(Route::ZeroCopy));
        assert_eq!(route(&["tiled"]), Ok(Route::Staged));
        assert_eq!(route(&["tiled", "full"]), Ok(Route::Copy));
        assert_eq!(route(&["a", "b", "c"]), Err("a; b; c".into()));
    }

    #[test]
    fn the_reason_names_what_spoke_against_each_faster_route_once() {
        let reason = |objections| chosen(None, objections).unwrap().reason;
        assert_eq!(reason(&["tiled", "full"]), "tiled; full");
        assert_eq!(reason(&["old", "old"]), "old");
    }

    #[test]
    fn a_forced_route_is_taken_or_refused_but_never_replaced() {
        assert_eq!(chosen(Some(Route::Copy), &[]).unwrap().route, Route::Copy);
        assert_eq!(
            chosen(Some(Route::ZeroCopy), &["tiled"]),
            Err("ZEGLASS_ROUTE=zero-copy is impossible: tiled".into())
        );
    }
}
