//! Which commands wait, themselves or through others, for an event that is still unset. Pure.
//!
//! Each command and each event costs a constant amount of work for each of its dependencies.

use std::collections::HashMap;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// How a command stands to the others of its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// It follows all before it, and all later ones follow it.
    Serial,
    /// It follows its wait list and earlier barriers only.
    Free,
    /// Without a wait list it follows all before it.
    Marker,
    /// It follows all before it, whatever its wait list.
    FullMarker,
    /// As a marker, and all later commands follow it.
    Barrier,
}

/// Of an event or a queue.
type Address = usize;
type NodeId = u64;
/// No adversary chooses the keys.
type Map<K, V> = HashMap<K, V, FxBuildHasher>;
/// Most commands have a dependency or two.
type Nodes = SmallVec<[NodeId; 2]>;

/// An unset event, or something that is held. It is removed once it is neither.
struct Node {
    /// How many nodes it waits for. An unset event counts itself.
    obstacles: usize,
    dependents: Nodes,
    event: Option<Address>,
}

/// The held commands of a queue that later ones may follow. Some may have been removed since.
#[derive(Default)]
struct Tail {
    barrier: Option<NodeId>,
    /// Whatever follows these follows every held command of the queue.
    last: Vec<NodeId>,
}

pub struct HoldGraph {
    next: NodeId,
    nodes: Map<NodeId, Node>,
    events: Map<Address, NodeId>,
    queues: Map<Address, Tail>,
}

impl HoldGraph {
    pub const fn new() -> Self {
        Self {
            next: 0,
            nodes: Map::with_hasher(FxBuildHasher),
            events: Map::with_hasher(FxBuildHasher),
            queues: Map::with_hasher(FxBuildHasher),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn is_held(&self, event: Address) -> bool {
        self.events.contains_key(&event)
    }

    /// Notes an event that holds whatever waits for it, until it is [set](Self::set).
    pub fn add_unset(&mut self, event: Address) {
        self.insert(1, Some(event));
    }

    /// Notes an event of no queue that ends some time after `waits`.
    pub fn add_follower(&mut self, event: Address, waits: &[Address]) {
        self.add(self.nodes_of(waits), Some(event));
    }

    pub fn add_command(
        &mut self,
        queue: Address,
        order: Order,
        waits: &[Address],
        event: Option<Address>,
    ) {
        if self.is_empty() {
            return;
        }
        let follows_all = match order {
            Order::Serial | Order::FullMarker => true,
            Order::Marker | Order::Barrier => waits.is_empty(),
            Order::Free => false,
        };
        let mut obstacles = self.nodes_of(waits);
        let mut tail = self.queues.remove(&queue).unwrap_or_default();
        obstacles.extend(tail.barrier);
        if follows_all {
            obstacles.extend(tail.last.drain(..));
        }
        if let Some(node) = self.add(obstacles, event) {
            // One event may stay unset while any number of other commands come and go.
            if tail.last.len() == tail.last.capacity() {
                tail.last.retain(|node| self.nodes.contains_key(node));
                tail.last.reserve(tail.last.len());
            }
            tail.last.push(node);
            if matches!(order, Order::Serial | Order::Barrier) {
                tail.barrier = Some(node);
            }
        }
        if !tail.last.is_empty() {
            self.queues.insert(queue, tail);
        }
    }

    /// Lets go of what only this event held.
    pub fn set(&mut self, event: Address) {
        let mut freed = Nodes::from_iter(self.events.get(&event).copied());
        while let Some(id) = freed.pop() {
            let Some(node) = self.nodes.remove(&id) else {
                continue;
            };
            if let Some(event) = node
                .event
                .filter(|event| self.events.get(event) == Some(&id))
            {
                self.events.remove(&event);
            }
            for dependent in node.dependents {
                if let Some(node) = self.nodes.get_mut(&dependent) {
                    node.obstacles -= 1;
                    freed.extend((node.obstacles == 0).then_some(dependent));
                }
            }
        }
        if self.nodes.is_empty() {
            self.queues.clear();
        }
    }

    fn nodes_of(&self, events: &[Address]) -> Nodes {
        let known = |event| self.events.get(event).copied();
        events.iter().filter_map(known).collect()
    }

    /// `None` if none of the obstacles is left.
    fn add(&mut self, obstacles: Nodes, event: Option<Address>) -> Option<NodeId> {
        let mut count = 0;
        for obstacle in obstacles {
            if let Some(node) = self.nodes.get_mut(&obstacle) {
                node.dependents.push(self.next);
                count += 1;
            }
        }
        if count > 0 {
            return Some(self.insert(count, event));
        }
        // A held command that failed early has left its address to this one.
        if let Some(event) = event {
            self.events.remove(&event);
        }
        None
    }

    fn insert(&mut self, obstacles: usize, event: Option<Address>) -> NodeId {
        let id = self.next;
        self.next += 1;
        let node = Node {
            obstacles,
            dependents: Nodes::new(),
            event,
        };
        self.nodes.insert(id, node);
        self.events.extend(event.map(|event| (event, id)));
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USER: Address = 1;
    const SECOND_USER: Address = 2;
    const QUEUE: Address = 3;
    const OTHER_QUEUE: Address = 4;
    const FIRST: Address = 5;
    const PROBE: Address = 6;

    fn holds(graph: &mut HoldGraph, queue: Address, order: Order, waits: &[Address]) -> bool {
        graph.add_command(queue, order, waits, Some(PROBE));
        graph.is_held(PROBE)
    }

    #[test]
    fn a_hold_spreads_through_events_and_queues_until_the_event_is_set() {
        let graph = &mut HoldGraph::new();
        graph.add_unset(USER);
        assert!(!holds(graph, QUEUE, Order::Serial, &[]));
        graph.add_command(QUEUE, Order::Serial, &[USER], Some(FIRST));
        assert!(!holds(graph, OTHER_QUEUE, Order::Serial, &[]));
        assert!(holds(graph, OTHER_QUEUE, Order::Serial, &[FIRST]));
        assert!(holds(graph, OTHER_QUEUE, Order::Serial, &[]));
        graph.set(USER);
        assert!(graph.is_empty());
        assert!(!holds(graph, OTHER_QUEUE, Order::Serial, &[FIRST]));
    }

    #[test]
    fn out_of_order_only_markers_and_barriers_follow_a_held_command() {
        let graph = &mut HoldGraph::new();
        graph.add_unset(USER);
        assert!(holds(graph, QUEUE, Order::Free, &[USER]));
        assert!(!holds(graph, QUEUE, Order::Marker, &[FIRST]));
        assert!(holds(graph, QUEUE, Order::FullMarker, &[FIRST]));
        assert!(holds(graph, QUEUE, Order::Marker, &[]));
        assert!(!holds(graph, QUEUE, Order::Free, &[]));
        assert!(holds(graph, QUEUE, Order::Barrier, &[]));
        assert!(holds(graph, QUEUE, Order::Free, &[]));
    }

    #[test]
    fn a_command_is_held_until_the_last_of_its_events_is_set() {
        let graph = &mut HoldGraph::new();
        graph.add_unset(USER);
        graph.add_unset(SECOND_USER);
        graph.add_follower(FIRST, &[USER, USER]);
        assert!(holds(graph, QUEUE, Order::Serial, &[FIRST, SECOND_USER]));
        graph.set(USER);
        assert!(!graph.is_held(FIRST) && graph.is_held(PROBE));
        graph.set(SECOND_USER);
        assert!(graph.is_empty());
    }

    #[test]
    fn commands_that_have_been_let_go_are_forgotten_while_another_is_held() {
        let graph = &mut HoldGraph::new();
        graph.add_unset(USER);
        graph.add_command(QUEUE, Order::Free, &[USER], None);
        for _ in 0..1000 {
            graph.add_unset(SECOND_USER);
            graph.add_command(QUEUE, Order::Free, &[SECOND_USER], None);
            graph.set(SECOND_USER);
        }
        assert!(graph.queues[&QUEUE].last.len() < 10);
        assert!(holds(graph, QUEUE, Order::Marker, &[]));
    }

    #[test]
    fn a_long_chain_is_freed_without_recursion() {
        let graph = &mut HoldGraph::new();
        graph.add_unset(USER);
        graph.add_command(QUEUE, Order::Serial, &[USER], None);
        (0..200_000).for_each(|_| graph.add_command(QUEUE, Order::Serial, &[], None));
        graph.set(USER);
        assert!(graph.is_empty());
    }
}
