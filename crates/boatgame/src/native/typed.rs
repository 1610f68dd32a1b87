//! Cleans the paths and secrets that people type. A value passes through here whether it came from a flag, a variable
//! or a file, so all three mean the same.

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use boatgame_rules::Greeting;
use clap::builder::{PathBufValueParser, TypedValueParser};

/// `echo` and Windows' editors leave one at the end of a value.
pub fn without_line_end(text: &str) -> &str {
    text.trim_end_matches(['\r', '\n'])
}

pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(clean_path)
}

/// A path that exists is taken as it is written, so that a world in a folder named `~` still opens.
pub fn clean_path(path: PathBuf) -> Result<PathBuf, &'static str> {
    let Some(text) = path.to_str().filter(|_| !path.exists()) else { return Ok(path) };
    let text = without_line_end(text);
    match Path::new(text).strip_prefix("~") {
        Ok(rest) => {
            Ok(std::env::home_dir().ok_or("this user has no home for `~` to mean")?.join(rest))
        }
        Err(_) if text.starts_with('~') => {
            Err("only a shell knows `~name`; write the folder out, or start with `./`")
        }
        Err(_) => Ok(text.into()),
    }
}

/// It never fails, because clap's errors would repeat the secret. `check_secrets` does that part.
pub fn secret(text: &str) -> Result<String, Infallible> {
    Ok(without_line_end(text).into())
}

pub fn check_secrets(admin_key: Option<&str>, password: Option<&str>) -> Result<()> {
    let most = Greeting::MAX_KEY_BYTES;
    for (what, secret, least) in [("an admin key", admin_key, 8), ("a password", password, 1)] {
        let fits = secret.is_none_or(|secret| (least..=most).contains(&secret.len()));
        ensure!(fits, "{what} must be from {least} to {most} bytes long");
    }
    Ok(())
}

/// What players would not think to type, if a secret has any.
pub fn oddity(secret: &str) -> Option<&'static str> {
    let is_quoted =
        ['"', '\''].iter().any(|&quote| secret.starts_with(quote) && secret.ends_with(quote));
    if secret.contains(char::is_control) {
        Some("a control character")
    } else if secret.trim() != secret {
        Some("a space at one end")
    } else {
        is_quoted.then_some("quotes around it")
    }
}
