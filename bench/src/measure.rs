//! Takes the samples.

use anyhow::Result;

use crate::counts::Counts;
use crate::protocol::{Amount, Request, Workload};
use crate::stack::{Client, Stack};

/// Where a process's memory and threads happen to lie shifts all its samples, so there are several.
const PROCESSES: usize = 3;
/// In seconds. A turn is short, so that both sides of a round meet the same noise.
const TURN: f64 = 0.004;
const ALL_ROUNDS: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    pub label: &'static str,
    pub stack: Stack,
    pub workload: Workload,
}

impl Side {
    /// Whether the two are the same but for their labels.
    pub fn is_like(&self, other: &Self) -> bool {
        self.stack == other.stack && self.workload == other.workload
    }
}

/// The seconds that a step takes: for each side, one sample a round.
pub fn times(sides: &[Side]) -> Result<Vec<Vec<f64>>> {
    let mut samples = vec![Vec::new(); sides.len()];
    for _ in 0..PROCESSES {
        let mut clients = start(sides.iter().map(|side| &side.stack), false)?;
        prepare(&mut clients, sides.iter().map(|side| side.workload))?;
        for (all, more) in samples.iter_mut().zip(take_turns(&mut clients, 5)?) {
            all.extend(more);
        }
        clients.into_iter().try_for_each(Client::finish)?;
    }
    Ok(samples)
}

pub fn start<'a>(stacks: impl Iterator<Item = &'a Stack>, is_counted: bool) -> Result<Vec<Client>> {
    stacks
        .map(|stack| Client::start(stack, is_counted))
        .collect()
}

/// All clients work at once.
pub fn prepare(clients: &mut [Client], workloads: impl Iterator<Item = Workload>) -> Result<()> {
    for (client, workload) in clients.iter_mut().zip(workloads) {
        client.send(Request::Prepare(workload))?;
    }
    clients
        .iter_mut()
        .try_for_each(|client| client.receive().map(drop))
}

/// One client works at a time, and the order reverses with each round.
pub fn take_turns(clients: &mut [Client], fewest_rounds: usize) -> Result<Vec<Vec<f64>>> {
    let (mut steps, mut round) = (Vec::new(), 0.0);
    for client in &mut *clients {
        let mut seconds = client.ask(Request::Time(1))?;
        let fitting = |seconds: f64| (TURN / seconds).ceil() as u32;
        if seconds < TURN {
            seconds = client.ask(Request::Time(fitting(seconds).max(8)))?;
        }
        steps.push(fitting(seconds));
        round += seconds.max(TURN);
    }
    let mut samples = vec![Vec::new(); clients.len()];
    let mut order: Vec<_> = (0..clients.len()).collect();
    for _ in 0..((ALL_ROUNDS / round) as usize).max(fewest_rounds) {
        for &index in &order {
            samples[index].push(clients[index].ask(Request::Time(steps[index]))?);
        }
        order.reverse();
    }
    Ok(samples)
}

/// Several samples of a step's counts, by rising number of instructions.
pub fn counts(side: &Side) -> Result<Vec<Counts>> {
    let mut client = Client::start(&side.stack, true)?;
    client.ask(Request::Prepare(side.workload))?;
    let seconds = client.ask(Request::Time(1))?;
    let (steps, rounds) = match seconds {
        ..0.002 => (100, 9),
        ..0.02 => (10, 5),
        _ => (1, 1),
    };
    let mut samples = (0..rounds)
        .map(|_| client.count(steps))
        .collect::<Result<Vec<_>>>()?;
    client.finish()?;
    samples.sort_by(|a, b| a.process.instructions.total_cmp(&b.process.instructions));
    Ok(samples)
}

pub fn amount(stack: &Stack, amount: Amount) -> Result<f64> {
    let mut client = Client::start(stack, false)?;
    let value = client.ask(Request::Take(amount))?;
    client.finish()?;
    Ok(value)
}
