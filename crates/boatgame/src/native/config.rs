//! Reads a server's options from the environment and from a file. Both become the flags' defaults, so flags win.

use std::{
    collections::BTreeMap,
    env,
    error::Error,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{
    Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, ValueHint,
    builder::BoolishValueParser, parser::ValueSource,
};
use toml::{Spanned, Table, Value};

use super::{
    cli::{Cli, LogFormat},
    text_file, typed,
};

const SERVER: &str = "server";
const PREFIX: &str = "BOATGAME_";
/// The options that other commands also take from variables. The secrets are those of a game that the player hosts.
const PLAYERS_VARIABLES: [&str; 3] = ["data-dir", "password", "admin-key"];
/// The first of each also overrules the second, where that comes from a weaker source.
const RIVALS: [(&str, &str); 3] = [("world", "worlds"), ("worlds", "world"), ("web-dir", "no-web")];
const BACKSLASH_HINT: &str = "put text with backslashes in 'single quotes'";

/// The values of options, by their flags' names.
type Options = BTreeMap<String, Vec<String>>;

/// Gives warnings too, for once the log has started. If it is asked for help, it prints that and exits.
pub fn parse() -> Result<(Cli, Vec<String>)> {
    let matches = command(&Options::new()).try_get_matches().inspect_err(|error| {
        if !error.use_stderr() {
            // This one shows its switches plainly, and has no secret as a default.
            Cli::command().get_matches();
            error.exit();
        }
    })?;
    let (command, warnings) = match matches.subcommand_matches(SERVER) {
        Some(server) => (command(&server_options(server)?), variable_warnings()),
        None => {
            let apply = |flag: Arg| {
                let name = flag.get_long().filter(|name| PLAYERS_VARIABLES.contains(name));
                match name.and_then(variable) {
                    Some(value) => flag.default_value(value),
                    None => flag,
                }
            };
            let hosts = matches.subcommand().is_none();
            (
                command(&Options::new()).mut_args(apply),
                if hosts { variable_warnings() } else { Vec::new() },
            )
        }
    };
    Ok((Cli::from_arg_matches(&command.try_get_matches()?)?, warnings))
}

/// The format in which to report that the options cannot be read.
pub fn intended_log_format() -> LogFormat {
    let words = Vec::from_iter(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let parts = Vec::from_iter(words.iter().flat_map(|word| word.splitn(2, '=')));
    let flag = |name: &str| {
        parts.windows(2).find(|pair| pair[0] == name).map(|pair| OsString::from(pair[1]))
    };
    let in_file = || {
        let path = typed::clean_path(flag("--config").or(variable("config"))?.into()).ok()?;
        // Line by line, because another line may be what is wrong.
        let mut tables =
            Vec::from_iter(text_file::read(&path).ok()?.lines().flat_map(str::parse::<Table>))
                .into_iter();
        tables.find_map(|table| {
            Some(table.get("log-format").or(table.get("log_format"))?.as_str()?.into())
        })
    };
    let for_server = || variable("log-format").or_else(in_file).filter(|_| parts.contains(&SERVER));
    match flag("--log-format").or_else(for_server) {
        Some(format) if format.to_string_lossy().trim_end() == "json" => LogFormat::Json,
        _ => LogFormat::Text,
    }
}

/// Each switch also takes a value, as in `--no-web=false`, so that a flag can overrule a file either way.
fn command(defaults: &Options) -> Command {
    let apply = |mut flag: Arg| {
        if is_switch(&flag) {
            flag = flag
                .action(ArgAction::Set)
                .num_args(0..=1)
                .require_equals(true)
                .value_parser(BoolishValueParser::new());
            flag = flag.default_missing_value("true").default_value("false");
        }
        match flag.get_long().and_then(|name| defaults.get(name)) {
            Some(values) => flag.default_values(values),
            None => flag,
        }
    };
    Cli::command().mut_args(apply).mut_subcommand(SERVER, |server| server.mut_args(apply))
}

fn server_options(server: &ArgMatches) -> Result<Options> {
    let path = match (server.get_one::<PathBuf>("config"), variable("config")) {
        (None, Some(path)) => Some(
            typed::clean_path(path.into())
                .map_err(anyhow::Error::msg)
                .context("BOATGAME_CONFIG has a bad value")?,
        ),
        (path, _) => path.cloned(),
    };
    let mut options = match path {
        Some(path) => from_file(&path).with_context(|| format!("cannot use {}", path.display()))?,
        None => Options::new(),
    };
    let variables = from_environment()?;
    let is_flag =
        |name: &str| server.value_source(&name.replace('-', "_")) == Some(ValueSource::CommandLine);
    for (name, rival) in RIVALS {
        if variables.contains_key(name) {
            options.remove(rival);
        }
    }
    options.extend(variables);
    for (name, rival) in RIVALS {
        if is_flag(name) {
            options.remove(rival);
        }
    }
    Ok(options)
}

fn variable_name(option: &str) -> String {
    format!("{PREFIX}{}", option.to_uppercase().replace('-', "_"))
}

/// An empty variable is not set.
fn variable(option: &str) -> Option<OsString> {
    env::var_os(variable_name(option)).filter(|text| !text.is_empty())
}

/// These are no errors, because Kubernetes sets variables of its own for a service that is named `boatgame`.
fn variable_warnings() -> Vec<String> {
    let known =
        Vec::from_iter(flags().keys().map(|name| &**name).chain(["config"]).map(variable_name));
    let mut warnings = Vec::new();
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        let meant = name.to_uppercase().replace('-', "_");
        if meant.starts_with(PREFIX) && !known.iter().any(|it| *it == name) {
            let nearest =
                known.iter().map(|it| (strsim::damerau_levenshtein(it, &meant), it)).min();
            let hint = nearest
                .filter(|(edits, _)| *edits <= 3)
                .map(|(_, it)| format!("; did you mean {it}?"));
            warnings.push(format!(
                "the variable {name:?} is no option, and is ignored{}",
                hint.unwrap_or_default()
            ));
        } else if name == variable_name("password") && value.is_empty() {
            warnings.push(format!("{name} is empty, so it sets no password"));
        }
    }
    warnings
}

/// The `server` command's flags, by name.
fn flags() -> BTreeMap<String, Arg> {
    let mut command = Cli::command();
    command.build();
    let all = command.find_subcommand(SERVER).into_iter().flat_map(Command::get_arguments);
    let named = all.filter_map(|flag| Some((flag.get_long()?.to_owned(), flag.clone())));
    named.filter(|(name, _)| !["help", "config"].contains(&&**name)).collect()
}

fn from_environment() -> Result<Options> {
    let mut options = Options::new();
    for (name, flag) in flags() {
        let Some(text) = variable(&name) else { continue };
        let variable = variable_name(&name);
        let text = text.to_str().with_context(|| format!("{variable} is not UTF-8"))?;
        let values = text
            .split(|character| character == ',' && is_list(&flag))
            .map(|value| checked(&flag, if is_list(&flag) { value.trim() } else { value }));
        options.insert(
            name,
            values.collect::<Result<_>>().with_context(|| format!("{variable} has a bad value"))?,
        );
    }
    Ok(options)
}

fn from_file(path: &Path) -> Result<Options> {
    from_text(&text_file::read(path)?, path.parent().unwrap_or(Path::new("")))
}

/// No error repeats a line, which may hold a secret.
fn from_text(text: &str, folder: &Path) -> Result<Options> {
    let line = |at: usize| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
    let table: BTreeMap<Spanned<String>, Value> = toml::from_str(text).map_err(|error| {
        let number = line(error.span().unwrap_or_default().start);
        let (key, value) =
            text.lines().nth(number - 1).and_then(|line| line.split_once('=')).unwrap_or_default();
        let key = Some(key.trim()).filter(|key| flags().contains_key(&key.replace('_', "-")));
        let problem = if value.contains('\\') { BACKSLASH_HINT } else { error.message() };
        anyhow!(
            "line {number}{}: {problem}",
            key.map(|key| format!(", at {key:?}")).unwrap_or_default()
        )
    })?;
    let flags = flags();
    let mut options = Options::new();
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(key, _)| key.span().start);
    for (key, value) in entries {
        let line = line(key.span().start);
        let name = key.get_ref().replace('_', "-");
        let Some(flag) = flags.get(&name) else {
            bail!(
                "line {line}: there is no key {:?}; the keys are {}",
                key.get_ref(),
                Vec::from_iter(flags.keys().cloned()).join(", ")
            );
        };
        let values = values(flag, value, folder)
            .with_context(|| format!("line {line}: `{key}` has a bad value"))?;
        ensure!(options.insert(name, values).is_none(), "line {line}: `{key}` is given twice");
    }
    Ok(options)
}

fn values(flag: &Arg, value: Value, folder: &Path) -> Result<Vec<String>> {
    let text = match value {
        Value::Array(items) if is_list(flag) => {
            return Ok(items
                .into_iter()
                .map(|item| values(flag, item, folder))
                .collect::<Result<Vec<_>>>()?
                .concat());
        }
        Value::Array(_) | Value::Table(_) => bail!("it must be one value"),
        Value::String(text) => text,
        _ if matches!(flag.get_long(), Some("password" | "admin-key")) => {
            bail!("it must be in quotes")
        }
        other => other.to_string(),
    };
    let text = typed::without_line_end(&text);
    ensure!(!text.contains(char::is_control), "it has a control character; {BACKSLASH_HINT}");
    let text = checked(flag, text)?;
    if !is_path(flag) || text.starts_with('~') {
        return Ok(vec![text]);
    }
    Ok(vec![folder.join(text).to_str().context("its path is not UTF-8")?.into()])
}

fn is_path(flag: &Arg) -> bool {
    flag.get_value_hint() == ValueHint::AnyPath
}

fn is_switch(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::SetTrue)
}

fn is_list(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

/// The value as its flag takes it.
fn checked(flag: &Arg, value: &str) -> Result<String> {
    // A path's own parser first looks whether it exists as it is.
    let value = if is_path(flag) { value } else { typed::without_line_end(value) };
    let is_switch = is_switch(flag);
    let parser =
        if is_switch { BoolishValueParser::new().into() } else { flag.get_value_parser().clone() };
    let alone = Command::new("").no_binary_name(true).arg(Arg::new("value").value_parser(parser));
    let matches = alone.try_get_matches_from(["--", value]).map_err(|error| {
        let choices =
            Vec::from_iter(flag.get_possible_values().iter().map(|it| it.get_name().to_owned()))
                .join(" or ");
        match error.source() {
            _ if is_switch => anyhow!("it must be true or false"),
            Some(cause) => anyhow!("{cause}"),
            None if choices.is_empty() => anyhow!("it must not be empty"),
            None => anyhow!("it must be {choices}"),
        }
    })?;
    match flag.get_long() {
        Some("admin-key") => typed::check_secrets(Some(value), None)?,
        Some("password") => typed::check_secrets(None, Some(value))?,
        Some("listen" | "metrics") => _ = wakeline_net::listen_address(value)?,
        _ => {}
    }
    Ok(if is_switch {
        matches.get_one::<bool>("value").is_some_and(|&is_on| is_on).to_string()
    } else {
        value.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_take_either_spelling_and_paths_start_at_the_file() {
        let text = "max_players = 1_000\r\nlisten = 4771\r\nworld = 'w'\r\nno-web = true\r\nweb-origin = ['a', 'b']\r\nseed = '7'";
        let options = from_text(text, Path::new("etc")).unwrap();
        let values = Vec::from_iter(
            options.iter().map(|(name, values)| format!("{name}={}", values.join(","))),
        );
        let world = format!("world={}", Path::new("etc").join("w").display());
        assert_eq!(
            values,
            ["listen=4771", "max-players=1000", "no-web=true", "seed=7", "web-origin=a,b", &world]
        );
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_no_secret_is_repeated() {
        for (text, problem) in [
            ("\nmax-player = 3", "line 2: there is no key \"max-player\""),
            ("[server]\nbots = 3", "line 1: there is no key \"server\""),
            (
                "bots = 1\nmax-players = 0",
                "line 2: `max-players` has a bad value: 0 is not in 1..=100000",
            ),
            ("max-players = 2\nmax_players = 3", "line 2: `max_players` is given twice"),
            ("listen = '127.0.0.1:99999'", "line 1: `listen` has a bad value"),
            ("log-format = 'xml'", "it must be text or json"),
            ("no-web = 'perhaps'", "true or false"),
            ("admin-key sesame==", "line 1: "),
            ("world = '~ada/w'", "only a shell"),
            ("world = \"C:\\Users\"", "single quotes"),
            ("bots = [1]", "one value"),
            ("world = \"C:\\temp\\new\"", "single quotes"),
            ("admin-key = 'sesame'", "line 1: `admin-key` has a bad value"),
            ("\npassword = sesame", "line 2, at \"password\""),
        ] {
            let error = format!("{:#}", from_text(text, Path::new("")).unwrap_err());
            assert!(error.contains(problem) && !error.contains("sesame"), "{error}");
        }
    }

    #[test]
    fn the_example_file_is_valid() {
        assert!(
            from_text(include_str!("../../deploy/boatgame.toml"), Path::new(""))
                .unwrap()
                .contains_key("world")
        );
    }
}
