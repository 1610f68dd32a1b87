//! The entry point on a desktop or a server: it sets up logging, runs the command that was asked for, and reports a
//! failure.

mod bots;
mod cli;
mod config;
#[cfg(feature = "window")]
mod desktop;
mod hosting;
mod identity;
mod outlet;
#[cfg(feature = "window")]
mod pads;
mod play;
mod profile;
mod server;
mod soak;
#[cfg(feature = "window")]
mod speaker;
mod stop;
mod terminal;
mod text_file;
mod traffic;
mod typed;
mod world;

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    io::{self, Write},
    process::ExitCode,
};

use cli::{Cli, Command, LogFormat};
use stop::Stop;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

/// The exit code of a command line that cannot be read, as clap has it.
const BAD_USAGE: u8 = 2;

pub fn main() -> ExitCode {
    let parsed = config::parse();
    let format = match &parsed {
        Ok((Cli { command, shared, .. }, _)) => {
            start_logging(
                shared.log_format,
                shared.verbose,
                matches!(command, Some(Command::Server(_))),
            );
            shared.log_format
        }
        Err(_) => {
            let format = config::intended_log_format();
            start_logging(format, false, false);
            format
        }
    };
    let outcome = parsed.and_then(|(cli, warnings)| {
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        run(cli)
    });
    let code = outcome.map_or_else(|error| report(&error, format), |()| ExitCode::SUCCESS);
    outlet::drain();
    code
}

fn report(error: &anyhow::Error, format: LogFormat) -> ExitCode {
    // Whoever read the output has had enough, as `head` does.
    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let usage = error.downcast_ref::<clap::Error>();
    match (format, usage) {
        (LogFormat::Json, _) => tracing::error!("{error:#}"),
        (LogFormat::Text, Some(usage)) => _ = usage.print(),
        (LogFormat::Text, None) => _ = writeln!(outlet::stderr(), "error: {error:#}"),
    }
    if usage.is_some() { BAD_USAGE.into() } else { ExitCode::FAILURE }
}

fn run(Cli { command, play, shared }: Cli) -> anyhow::Result<()> {
    // It may wait for typing, which Ctrl-C must end.
    if let Some(Command::Identity(command)) = &command {
        return identity::run(command, &shared);
    }
    let stop = Stop::on_signal()?;
    match command {
        None => play::host(&play, &shared, &stop),
        Some(Command::Join(arguments)) => play::join(&arguments, &play, &shared, &stop),
        Some(Command::Identity(_)) => unreachable!("it has run above"),
        Some(Command::Server(arguments)) => server::run(&arguments, &shared, &stop),
        Some(Command::Backup(arguments)) => world::back_up(&arguments.world, &arguments.to),
        Some(Command::Bots(arguments)) => bots::run(&arguments, &shared, &stop),
        Some(Command::Soak(arguments)) => soak::run(&arguments, &shared, &stop),
    }
}

/// Who comes and goes is news only on a server, and other crates' chatter only when asked for.
fn start_logging(log_format: LogFormat, verbose: bool, is_server: bool) {
    let ours = if verbose || is_server { Level::INFO } else { Level::WARN };
    let targets = Targets::new().with_target("boatgame", ours).with_target("wakeline_net", ours);
    let targets = if verbose { targets.with_default(Level::INFO) } else { targets };
    let lines =
        tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(outlet::stderr);
    let lines = match log_format {
        LogFormat::Text => lines.with_target(verbose).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).init();
    // The usual hook would wait for standard error, and with it whoever waits for the thread.
    std::panic::set_hook(Box::new(|panic| {
        let trace = Backtrace::capture();
        match trace.status() {
            BacktraceStatus::Captured => tracing::error!("{panic}\n{trace}"),
            _ => tracing::error!("{panic}"),
        }
        outlet::drain();
    }));
}
