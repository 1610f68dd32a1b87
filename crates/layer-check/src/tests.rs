//! Shows each way to fail the check, on a small crate that otherwise passes.

use std::collections::BTreeMap;

use crate::check::check;

const LAYERS: &str = "
wire math: # A comment.
world: wire
server/interest: world
server: server/interest
server/encode: server
client: world
";

/// The problems of the small crate, with `code` added to `file`.
fn problems(layers: &str, file: &str, code: &str) -> Vec<String> {
    let root = "extern crate self as game; mod wire; mod math; mod world; mod server; mod client;
        pub use server::Server; pub use wire::Wire; use wire as codec;";
    let files = [
        ("lib.rs", root),
        ("wire.rs", "use crate::math::Point;"),
        ("math.rs", "use super::wire::Wire;"),
        ("world.rs", "use crate::math::Point;"),
        ("server/mod.rs", "mod encode; mod interest; use interest::View; use crate::wire::Wire;"),
        ("server/encode.rs", "use super::{Server, interest::view::View};"),
        ("server/interest/mod.rs", "pub mod view; pub use view::View;"),
        ("server/interest/view.rs", "use crate::world::World;"),
        ("client.rs", ""),
    ];
    let mut sources = BTreeMap::from(files.map(|(file, text)| (file.into(), String::from(text))));
    sources.entry(file.into()).or_default().push_str(&format!("\n{code}"));
    check(layers, &sources)
}

#[track_caller]
fn assert_fails(file: &str, code: &str, rule: &str) {
    let found = problems(LAYERS, file, code);
    assert!(found.len() == 1 && found[0].contains(rule), "{code}: {found:?}");
}

#[test]
fn a_problem_names_the_file_the_import_and_the_rule() {
    assert_eq!(
        problems(LAYERS, "world.rs", "use crate::{\nwire::Wire,\nserver::{Server as S},\n};"),
        ["src/world.rs:4: `crate::server::Server`: `world` may not import `server` (layers.txt:3)"]
    );
}

#[test]
fn an_upward_import_fails_however_it_is_written() {
    for code in [
        "use crate::server::Server;",
        "pub use crate::server::*;",
        "use crate::server::{self};",
        "use {std::fmt, super::super::Server};",
        "struct A { server:crate::server::Server }",
        "struct A(pub (crate::server::Server, u8));",
        "fn f() { <u8 as self::super::super::Trait>::f::<u8>() }",
        "fn f() -> impl Sized + use<> { assert!(crate::server::READY); }",
        "macro_rules! m { () => { $crate::server::start() } }",
        "mod inner { use super::super::super::Server; }",
        "use game::server::Server;",
        "use ::game::server::Server;",
        "#[cfg(not(test))] use crate::server::Server;",
        "#[cfg(test)] mod tests {} use crate::server::Server;",
        "struct A { #[cfg(test)] a: fn(u8), b: crate::server::Server }",
    ] {
        assert_fails("server/interest/view.rs", code, "`server/interest` may not import `server`");
    }
}

#[test]
fn an_earlier_layer_that_is_not_listed_is_forbidden_too() {
    let code = "use crate::server::interest::view::View;";
    assert_fails("client.rs", code, "`client` may not import `server/interest`");
}

#[test]
fn a_path_may_start_at_a_child_or_at_an_imported_module() {
    for code in [
        "pub use encode::Encoder;",
        "fn f() { encode::frame() }",
        "fn f() { self::encode::frame() }",
        "fn f() { here::encode::frame() } use crate::server as here;",
        "mod inner { use super::*; fn f() { encode::frame() } }",
    ] {
        assert_fails("server/mod.rs", code, "`server` may not import `server/encode`");
    }
}

#[test]
fn nothing_comes_through_the_root() {
    for code in
        ["use crate::Wire;", "use super::*;", "type A = crate::codec::A;", "use game::Wire;"]
    {
        assert_fails("client.rs", code, "through the crate's root");
    }
}

#[test]
fn a_re_export_cannot_hide_a_forbidden_layer() {
    let code = "pub use crate::server::Server;";
    assert_fails("wire.rs", code, "`wire` may not import `server`");
    let code = "use crate::server::View;";
    assert_fails("server/interest/view.rs", code, "`server/interest` may not import `server`");
}

#[test]
fn comments_tests_and_other_crates_pass() {
    for code in [
        "/// See [`crate::server::Server`].\nconst A: &str = \"crate::server::Server\";",
        "#[cfg(test)] mod tests { use crate::Server; }",
        "#[cfg(all(test, unix))] use crate::{Server, server::Server};",
        "#[test] #[ignore] fn f<A, B: crate::Wire>() { crate::server::start() }",
        "pub(in crate::server) struct A; pub(crate) struct B; pub(super) struct C;",
        "mod inner { use super::View; }",
        "use server::Server; use ::view::View; use bitflags::bitflags;",
    ] {
        assert_eq!(problems(LAYERS, "server/interest/view.rs", code), [""; 0], "{code}");
    }
}

#[test]
fn a_file_of_tests_needs_no_layer() {
    let files = [("lib.rs", "#[cfg(test)] mod tests;"), ("tests.rs", "use crate::Server;")];
    assert_eq!(check("", &files.map(|(file, text)| (file.into(), text.into())).into()), [""; 0]);
}

#[test]
fn a_file_must_be_rust_and_in_a_layer() {
    assert_fails("extra/mod.rs", "", "src/extra/mod.rs: it is in no layer");
    assert_fails("server_two.rs", "", "src/server_two.rs: it is in no layer");
    assert_fails("client.rs", "fn f() {", "src/client.rs: ");
}

#[test]
fn a_mistake_in_the_layers_is_named() {
    for (line, problem) in [
        ("sim: world", "layers.txt:8: there is no module `sim`"),
        ("world:", "layers.txt:8: `world` is already on an earlier line"),
        ("a: b\nb:", "layers.txt:8: `b` is not a module of an earlier line"),
    ] {
        assert_eq!(problems(&format!("{LAYERS}{line}"), "client.rs", ""), [problem]);
    }
}
