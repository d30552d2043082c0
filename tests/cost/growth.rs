//! Ten times the commands or events cost the library at most twelve times the instructions.

use std::cell::Cell;
use std::sync::mpsc::channel;

use harness::cl::{Context, Device, Result, sys::*};
use harness::gl;
use support::{PATIENCE, Process, assert_same};

use crate::backlog::Backlog;
use crate::counts::{self, Counts};
use crate::{callgrind, start_read, start_write};

/// Callgrind takes long to start, so one process counts for a whole test.
struct Counter {
    context: Context,
    dumps: Cell<u32>,
}

fn counting(body: impl FnOnce(&Counter)) {
    let options = counts::OPTIONS.join(" ");
    let output = "--callgrind-out-file=%q{ZEGLASS_TEST_FOLDER}/profile";
    let process = Process::new().env("HWLOC_COMPONENTS", "-x86");
    (process.under(format!("valgrind -q {options} {output}"))).run(|| {
        // The layer follows user events only in a context that shares.
        let gl = gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core).unwrap();
        body(&Counter {
            context: Context::sharing(Device::first().unwrap(), &gl).unwrap(),
            dumps: Cell::new(0),
        });
    });
}

impl Counter {
    fn instructions(&self, work: impl FnOnce() -> Result<()>) -> f64 {
        callgrind::count(work).unwrap();
        self.dumps.set(self.dumps.get() + 1);
        let folder = std::env::var("ZEGLASS_TEST_FOLDER").unwrap();
        let profile = std::fs::read_to_string(format!("{folder}/profile.{}", self.dumps.get()));
        Counts::parse(&profile.unwrap(), 1).library.instructions
    }

    fn assert_linear(&self, what: &str, work: impl Fn(&Context, usize) -> Result<()>) {
        // PoCL's own work on out-of-order markers grows with the cube of their number.
        let count = if support::rig() == "soft" { 100 } else { 20 };
        let [few, many] =
            [count, 10 * count].map(|count| self.instructions(|| work(&self.context, count)));
        println!("{what}: {few} and {many} instructions");
        assert!(many > 2.0 * few && many <= 12.0 * few, "{what}");
    }
}

#[test]
fn user_events_held_commands_and_wait_lists() {
    counting(|counter| {
        for backlog in [
            Backlog::UserEvents,
            Backlog::HeldCommands,
            Backlog::WaitList,
        ] {
            counter.assert_linear(&format!("{backlog:?}"), |context, count| {
                backlog
                    .run(context, count)
                    .map(|is_right| assert!(is_right))
            });
        }
        counter.assert_linear("a chain, out of order", chain);
        if support::rig() == "soft" {
            counter.assert_linear("commands that pass held ones", passing);
            counter.assert_linear("callbacks of one event", callbacks);
            counter.assert_linear("small reads and writes", transfers);
        }
    });
}

fn chain(context: &Context, count: usize) -> Result<()> {
    let queue = || context.queue_with(context.device()?, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (queues, gate) = ([queue()?, queue()?], context.user_event()?);
    let mut last = queues[0].marker(&[&gate])?;
    for index in 0..count {
        last = queues[index / 2 % 2].marker(&[&last])?;
    }
    gate.set_status(CL_COMPLETE)?;
    last.wait()
}

fn passing(context: &Context, count: usize) -> Result<()> {
    let queue = context.queue_with(context.device()?, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let (gate, buffer) = (context.user_event()?, context.buffer(0, 4)?);
    for round in 0..count as u32 {
        queue.marker(&[&gate])?;
        queue.fill(&buffer, round, 0, 4)?.wait()?;
    }
    assert_eq!(queue.read::<u32>(&buffer)?, [count as u32 - 1]);
    gate.set_status(CL_COMPLETE)?;
    queue.finish()
}

fn callbacks(context: &Context, count: usize) -> Result<()> {
    let (gate, (send, heard)) = (context.user_event()?, channel());
    for index in 0..count {
        let send = send.clone();
        gate.on(CL_COMPLETE, move |_| send.send(index).unwrap())?;
    }
    gate.set_status(CL_COMPLETE)?;
    assert!((0..count).all(|index| heard.recv_timeout(PATIENCE) == Ok(index)));
    Ok(())
}

fn transfers(context: &Context, count: usize) -> Result<()> {
    let (queue, gate) = (context.queue()?, context.user_event()?);
    let buffer = context.buffer(0, 4 * count)?;
    let (words, mut back) = (Vec::from_iter(1..=count as u32), vec![0; count]);
    queue.barrier(&[&gate])?;
    for (index, (from, to)) in words.iter().zip(&mut back).enumerate() {
        start_write(&queue, &buffer, index, from)?;
        start_read(&queue, &buffer, index, to)?;
    }
    gate.set_status(CL_COMPLETE)?;
    queue.finish()?;
    assert_same(&back, &words);
    Ok(())
}
