//! The library's list of entry points, as data.

use harness::cl::sys::*;

#[path = "../../../src/cl/entry_points.rs"]
mod entry_points;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Driver,
    Sharing,
    Nobody,
}

/// Its name and its C type.
pub type Parameter = (&'static str, &'static str);

pub struct Entry {
    pub owner: Owner,
    kind: &'static str,
    pub name: &'static str,
    listed: &'static [Parameter],
}

macro_rules! owner {
    (sharing) => {
        Owner::Sharing
    };
    (absent) => {
        Owner::Nobody
    };
    ($other:ident) => {
        Owner::Driver
    };
}

macro_rules! entries {
    (dispatched [$($owner:ident $child:ident $kind:ident $name:ident
        $function:ident($($parameter:ident: $Type:ty),*);)*] by_name $by_name:tt) => {
        /// In the order of the dispatch table.
        pub const ENTRIES: &[Entry] = &[$(Entry {
            owner: owner!($owner),
            kind: stringify!($kind),
            name: stringify!($name),
            listed: &[$((stringify!($parameter), stringify!($Type))),*],
        }),*];
    };
}
entry_points::entry_points!(entries);

const CODE: Parameter = ("code", "*mut cl_int");
const EVENTS: [Parameter; 3] = [
    ("num_waits", "cl_uint"),
    ("waits", "*const cl_event"),
    ("event", "*mut cl_event"),
];
const ANSWER: [Parameter; 3] = [
    ("capacity", "usize"),
    ("answer", "*mut c_void"),
    ("answer_size", "*mut usize"),
];

impl Entry {
    pub fn parameters(&self) -> Vec<Parameter> {
        let more: &[&[_]] = match self.kind {
            "handle" => &[&[CODE]],
            "info" => &[&ANSWER],
            "enqueue" => &[&EVENTS],
            "map" => &[&EVENTS, &[CODE]],
            _ => &[],
        };
        // `stringify!` puts a space after a star.
        let tidy = |&(name, c_type): &Parameter| (name, &*c_type.replace("* ", "*").leak());
        self.listed.iter().map(tidy).chain(more.concat()).collect()
    }

    /// False for the few that answer with a bare pointer or with nothing.
    pub fn has_code(&self) -> bool {
        !matches!(self.kind, "void" | "pointer") || self.parameters().contains(&CODE)
    }

    /// Gives the call's code. A bare null pointer counts as `CL_INVALID_VALUE`.
    pub fn call(&self, function: usize, arguments: &[usize]) -> cl_int {
        let (mut arguments, mut code) = (arguments.to_vec(), cl_int::MIN);
        let place = self.parameters().iter().position(|each| *each == CODE);
        if let Some(place) = place {
            arguments[place] = &raw mut code as usize;
        }
        let result = unsafe { crate::raw::call(function, &arguments) };
        match self.kind {
            _ if place.is_some() => {
                assert_eq!(
                    result != 0,
                    code == CL_SUCCESS,
                    "{} and its code disagree",
                    self.name
                );
                code
            }
            "pointer" if result == 0 => CL_INVALID_VALUE,
            "pointer" | "void" => CL_SUCCESS,
            _ => result as cl_int,
        }
    }
}
