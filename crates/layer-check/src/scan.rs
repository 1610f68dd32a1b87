//! Finds the paths that a source file mentions. It reads tokens and not syntax, so it sees inside macros too.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// A module's path from the crate's root, which itself has the empty path.
pub type Module = Vec<String>;

/// A path as it is written, whether or not it leads into this crate.
pub struct Mention {
    pub file: String,
    pub line: usize,
    /// The module in which it is written.
    pub within: Module,
    pub segments: Vec<String>,
    /// The name that a `use` gives it, or `*` for a glob.
    pub binding: Option<String>,
}

#[derive(Default)]
pub struct Scan {
    pub mentions: Vec<Mention>,
    /// Every module that a `mod` declares outside tests.
    pub modules: Vec<Module>,
    pub test_modules: Vec<Module>,
    /// The names that `extern crate self as …` gives the crate.
    pub crate_aliases: Vec<String>,
}

impl Scan {
    /// Adds what is in `stream`, which is part of `file` and lies in the module `within`.
    pub fn read(&mut self, file: &str, within: &Module, stream: TokenStream) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let child = |name: &dyn ToString| [&within[..], &[name.to_string()]].concat();
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let taken = match rest {
                [hash, TokenTree::Group(attribute), item @ ..]
                    if is(hash, "#") && is_for_tests(attribute.stream()) =>
                {
                    let item = &item[..item_len(item)];
                    if let [.., keyword, name, _] = item
                        && is(keyword, "mod")
                    {
                        self.test_modules.push(child(name));
                    }
                    2 + item.len()
                }
                // `pub(in crate::server)` imports nothing.
                [keyword, TokenTree::Group(scope), ..]
                    if is(keyword, "pub") && scope.stream().to_string().starts_with("in ") =>
                {
                    2
                }
                [keyword, TokenTree::Ident(name), body, ..] if is(keyword, "mod") => {
                    self.modules.push(child(name));
                    if let TokenTree::Group(body) = body {
                        self.read(file, &child(name), body.stream());
                    }
                    3
                }
                [keyword, this, _as, name, ..] if is(keyword, "crate") && is(this, "self") => {
                    self.crate_aliases.push(name.to_string());
                    4
                }
                // `use<'a>` is a bound, and no import.
                [keyword, tree @ ..]
                    if is(keyword, "use") && !tree.first().is_some_and(|next| is(next, "<")) =>
                {
                    let len = tree.iter().take_while(|token| !is(token, ";")).count();
                    self.read_use(file, within, Vec::new(), &tree[..len]);
                    1 + len
                }
                // A macro's variable is no module, whatever its name.
                [dollar, TokenTree::Ident(name), ..] if is(dollar, "$") && name != "crate" => 2,
                [TokenTree::Group(group), ..] => {
                    self.read(file, within, group.stream());
                    1
                }
                _ => {
                    let (segments, len) = path(rest);
                    if segments.len() > 1 {
                        self.mention(file, within, &rest[0], segments, None);
                    }
                    len.max(1)
                }
            };
            rest = &rest[taken..];
        }
    }

    fn read_use(&mut self, file: &str, within: &Module, prefix: Vec<String>, tree: &[TokenTree]) {
        let Some(first) = tree.first() else { return };
        let (own, len) = path(tree);
        let mut segments = [prefix, own].concat();
        if segments.len() > 1 {
            segments.pop_if(|last| last == "self");
        }
        let binding = match &tree[len..] {
            [.., TokenTree::Group(branches)] => {
                let branches: Vec<_> = branches.stream().into_iter().collect();
                for branch in branches.split(|token| is(token, ",")) {
                    self.read_use(file, within, segments.clone(), branch);
                }
                return;
            }
            [.., alias_or_glob] => Some(alias_or_glob.to_string()),
            [] => segments.last().cloned(),
        };
        self.mention(file, within, first, segments, binding);
    }

    fn mention(
        &mut self,
        file: &str,
        within: &Module,
        first: &TokenTree,
        segments: Vec<String>,
        binding: Option<String>,
    ) {
        let line = first.span().start().line;
        let within = within.clone();
        self.mentions.push(Mention { file: file.into(), line, within, segments, binding });
    }
}

/// The path that `tokens` start with, and how many tokens it takes. A leading `::` gives an empty first segment.
fn path(tokens: &[TokenTree]) -> (Vec<String>, usize) {
    let (mut segments, mut rest) = match tokens {
        [TokenTree::Ident(first), rest @ ..] => (vec![first.to_string()], rest),
        _ => (Vec::new(), tokens),
    };
    while let [TokenTree::Punct(colon), second, TokenTree::Ident(name), after @ ..] = rest
        && colon.as_char() == ':'
        && colon.spacing() == Spacing::Joint
        && is(second, ":")
    {
        if segments.is_empty() {
            segments.push(String::new());
        }
        segments.push(name.to_string());
        rest = after;
    }
    (segments, tokens.len() - rest.len())
}

fn is_for_tests(attribute: TokenStream) -> bool {
    let text = attribute.to_string().replace(' ', "");
    matches!(&*text, "test" | "cfg(test)" | "cfg(doctest)") || text.starts_with("cfg(all(test,")
}

/// How many tokens the item, field or statement at the start of `tokens` takes.
fn item_len(tokens: &[TokenTree]) -> usize {
    const ITEMS: [&str; 8] = ["fn", "impl", "struct", "enum", "trait", "type", "const", "static"];
    // A comma ends a field or a variant, but an item may have commas among its generics.
    let mut is_item = false;
    for (index, token) in tokens.iter().enumerate() {
        // In a field's type, `fn` is followed by its arguments and not by a name.
        is_item |= ITEMS.iter().any(|keyword| is(token, keyword))
            && !matches!(tokens.get(index + 1), Some(TokenTree::Group(_)));
        let is_body = matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
        if is_body || is(token, ";") || (is(token, ",") && !is_item) {
            return index + 1;
        }
    }
    tokens.len()
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(ident) => ident == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}
