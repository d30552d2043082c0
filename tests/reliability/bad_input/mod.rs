//! Every entry point gets a valid call, and then the same call with one argument spoilt.
//!
//! The calls are made from the library's own list of entry points, so none can be left out.

mod api;
mod spoil;
mod world;

use api::{Entry, Owner};
use world::World;

use crate::scene::*;

/// Gives the number of spoilt calls, and a line for each wrong answer.
fn check(world: &World, entry: &Entry) -> (usize, Vec<String>) {
    let mut wrong = Vec::new();
    let mut expect = |what: &str, arguments: &[usize], codes: &[cl_int]| {
        eprintln!("{} with {what}", entry.name);
        let code = entry.call(world.function(entry), arguments);
        if !codes.contains(&code) {
            let names: Vec<_> = codes.iter().map(|code| cl::code_name(*code)).collect();
            wrong.push(format!(
                "{} with {what}: {}, expected {names:?}",
                entry.name,
                cl::code_name(code)
            ));
        }
    };
    // Over another driver, what the layer only passes on is that driver's to judge.
    let is_ours = is_icd() || entry.owner == Owner::Sharing;
    let refusal = world::refusal(entry);
    let mut cases = spoil::cases(world, entry);
    cases.retain(|case| is_ours || case.is_null_subject());
    for case in &cases {
        let mut arguments = world.arguments(entry);
        arguments[case.index] = case.value;
        let codes: Vec<_> = case.codes.iter().copied().chain(refusal).collect();
        expect(&case.what, &arguments, &codes);
    }
    if is_ours {
        expect(
            "nothing wrong",
            &world.arguments(entry),
            &[refusal.unwrap_or(CL_SUCCESS)],
        );
    }
    (cases.len(), wrong)
}

#[test]
fn every_entry_point_answers_each_bad_argument_with_its_code() {
    Process::new().run(|| {
        let world = World::new();
        let entries = api::ENTRIES
            .iter()
            .filter(|entry| world.function(entry) != 0);
        let (counts, wrong): (Vec<_>, Vec<_>) = entries.map(|entry| check(&world, entry)).unzip();
        println!(
            "{} bad calls of {} entry points",
            counts.iter().sum::<usize>(),
            counts.len()
        );
        assert!(wrong.concat().is_empty(), "\n{}", wrong.concat().join("\n"));
        assert!(!is_icd() || counts.len() == api::ENTRIES.len());
        world.assert_still_works();
    });
}
