//! Finds the C interfaces that Rust source declares, and restates them as C++ assertions.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const CONSTANT_PREFIXES: [&str; 7] = ["ZE_", "CL_", "GL_", "GLX_", "EGL_", "MESA_", "DMA_BUF_"];
const FUNCTION_TABLES: [&str; 2] = ["functions", "function_table"];

/// `#[repr(C)]` structures that no upstream header has: the runtime's own handles, and those of
/// Intel's driver alone.
const IN_NO_HEADER: [&str; 4] = [
    "Object",
    "Header",
    "TilingDescriptor",
    "DotProductProperties",
];

/// One line of C++ for each declaration.
#[derive(Default)]
pub struct Assertions {
    pub constants: Vec<String>,
    pub structures: Vec<String>,
    pub functions: Vec<String>,
}

impl Assertions {
    pub fn add(&mut self, source: &str) {
        self.walk(source.parse().unwrap(), false);
    }

    pub fn text(&self) -> String {
        [&self.constants[..], &self.structures, &self.functions]
            .concat()
            .join("\n")
    }

    fn walk(&mut self, stream: TokenStream, in_table: bool) {
        let tokens = Vec::from_iter(stream);
        let mut is_c = false;
        for (at, token) in tokens.iter().enumerate() {
            let rest = &tokens[at + 1..];
            match token {
                TokenTree::Group(group) => {
                    is_c |= group.stream().to_string().replace(' ', "") == "repr(C)";
                    let is_table = matches!(&tokens[..at], [.., name, bang]
                        if is(bang, "!") && FUNCTION_TABLES.iter().any(|table| is(name, table)));
                    // A macro's own definition declares nothing.
                    let is_definition =
                        matches!(&tokens[..at], [.., word, _, _] if is(word, "macro_rules"));
                    if is_definition {
                        continue;
                    }
                    self.walk(group.stream(), in_table || is_table);
                }
                _ if is(token, "const") => self.constants.extend(constant(rest)),
                _ if is(token, "struct") && std::mem::take(&mut is_c) => {
                    self.structures.extend(structure(rest));
                }
                TokenTree::Ident(name) if in_table && !is(token, "pub") => {
                    self.functions.extend(function(&name.to_string(), rest));
                }
                _ => {}
            }
        }
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn until<'a>(tokens: &'a [TokenTree], end: &str) -> &'a [TokenTree] {
    tokens.split(|token| is(token, end)).next().unwrap()
}

/// The parts of a group between its commas, each cut at its colon if it has one.
fn parts(group: &TokenTree) -> Vec<(String, String)> {
    let TokenTree::Group(group) = group else {
        panic!("{group} is not a list")
    };
    let tokens = Vec::from_iter(group.stream());
    let part = |part: &[TokenTree]| match part.iter().position(|token| is(token, ":")) {
        Some(colon) => (
            part[colon - 1].to_string().replace("r#", ""),
            c_type(&part[colon + 1..]),
        ),
        None => (String::new(), c_type(part)),
    };
    tokens
        .split(|token| is(token, ","))
        .filter(|part| !part.is_empty())
        .map(part)
        .collect()
}

fn c_type(tokens: &[TokenTree]) -> String {
    match tokens {
        [first, rest @ ..] if is(first, "*") || is(first, "&") => format!("{} *", c_type(rest)),
        [first, rest @ ..] if is(first, "mut") || is(first, "const") => c_type(rest),
        // A pointer that may be null.
        [first, _, pointer @ .., _] if is(first, "Option") => c_type(pointer),
        [TokenTree::Group(array)] => {
            let tokens = Vec::from_iter(array.stream());
            format!(
                "std::array<{}, {}>",
                c_type(until(&tokens, ";")),
                tokens.last().unwrap()
            )
        }
        [name] => name.to_string(),
        _ => panic!(
            "the type {} has no C form",
            TokenStream::from_iter(tokens.to_vec())
        ),
    }
}

/// `None` for what is not a plain number with a C name of upstream's.
fn constant(tokens: &[TokenTree]) -> Option<String> {
    let name = tokens.first()?.to_string();
    let value = until(tokens, ";").split(|token| is(token, "=")).nth(1)?;
    let value: String = value
        .iter()
        .map(|token| token.to_string().replace('_', ""))
        .collect();
    let is_number = value
        .trim_start_matches('-')
        .starts_with(|c: char| c.is_ascii_digit());
    (is_number
        && !name.ends_with("_ZEGLASS")
        && CONSTANT_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix)))
    .then(|| format!("static_assert({name} == ({value}), \"{name}\");"))
}

fn structure(tokens: &[TokenTree]) -> Option<String> {
    let name = tokens[0].to_string();
    if IN_NO_HEADER.contains(&&*name) {
        return None;
    }
    let ours = format!("our_{name}");
    let (mut members, mut checks) = (String::new(), String::new());
    for (field, of_type) in parts(&tokens[1]) {
        members += &format!("{of_type} {field}; ");
        checks += &format!(
            "static_assert(offsetof({ours}, {field}) == offsetof({name}, {field}) && \
             sizeof({ours}::{field}) == sizeof({name}::{field}), \"{name}.{field}\"); "
        );
    }
    Some(format!(
        "struct {ours} {{ {members}}}; {checks}\
         static_assert(sizeof({ours}) == sizeof({name}) && alignof({ours}) == alignof({name}), \
         \"{name}\");"
    ))
}

/// `None` unless the name is followed by a list of arguments.
fn function(name: &str, tokens: &[TokenTree]) -> Option<String> {
    let [list @ TokenTree::Group(group), after @ ..] = until(tokens, ";") else {
        return None;
    };
    let result = match after {
        _ if group.delimiter() != Delimiter::Parenthesis => return None,
        [_, _, result @ ..] => c_type(result),
        // The Level Zero table leaves out the result that all its functions have.
        _ if name.starts_with("ze") => "u32".into(),
        _ => "void".into(),
    };
    let arguments: Vec<_> = parts(list)
        .into_iter()
        .map(|(_, of_type)| of_type)
        .collect();
    let arguments = arguments.join(", ");
    Some(format!(
        "static_assert(calls_as<{result}({arguments}), decltype(::{name})>, \"{name}\");"
    ))
}
