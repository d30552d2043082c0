//! Which functions of a module call which, and the names by which other modules know them.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, LinkageType, Op};

use super::words::{Id, Words, string};

struct Symbol {
    function: Id,
    name: String,
    is_import: bool,
}

pub struct Calls {
    /// By callee.
    callers: HashMap<Id, Vec<Id>>,
    symbols: Vec<Symbol>,
}

impl Calls {
    pub fn read(words: &Words) -> Self {
        const LINKAGE: u32 = Decoration::LinkageAttributes as u32;
        let (mut callers, mut symbols) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let (mut linkages, mut current) = (HashMap::new(), 0);
        for instruction in words.instructions() {
            match (instruction.op, instruction.operands) {
                (Some(Op::Decorate), &[id, LINKAGE, ref name @ .., how]) => {
                    linkages.insert(id, (name, how));
                }
                (Some(Op::Function), &[_, function, ..]) => {
                    current = function;
                    symbols.extend(linkages.remove(&function).map(|(name, how)| Symbol {
                        function,
                        name: string(name),
                        is_import: how == LinkageType::Import as u32,
                    }));
                }
                (Some(Op::FunctionCall), &[_, _, callee, ..]) => {
                    callers.entry(callee).or_default().push(current);
                }
                _ => {}
            }
        }
        Self { callers, symbols }
    }

    pub fn imported(&self) -> impl Iterator<Item = &str> {
        let imports = self.symbols.iter().filter(|symbol| symbol.is_import);
        imports.map(|symbol| &*symbol.name)
    }

    pub fn exported(&self) -> impl Iterator<Item = &str> {
        let exports = self.symbols.iter().filter(|symbol| !symbol.is_import);
        exports.map(|symbol| &*symbol.name)
    }

    /// The functions that are imported or exported by one of these names.
    pub fn named(&self, names: &HashSet<&str>) -> impl Iterator<Item = Id> {
        let found = (self.symbols.iter()).filter(|symbol| names.contains(&*symbol.name));
        found.map(|symbol| symbol.function)
    }

    /// These functions, and all that call one of them, directly or not.
    pub fn with_callers(&self, mut functions: Vec<Id>) -> HashSet<Id> {
        let mut all = HashSet::new();
        while let Some(function) = functions.pop() {
            if all.insert(function) {
                functions.extend(self.callers.get(&function).into_iter().flatten());
            }
        }
        all
    }
}
