//! The entry point on a desktop or a server: it sets up logging, runs the command that was asked for, and reports a
//! failure.

mod bots;
mod cli;
mod config;
#[cfg(feature = "window")]
mod desktop;
mod hosting;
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
mod world;

use std::{io, process::ExitCode};

use cli::{Cli, Command, LogFormat, Shared};
use stop::Stop;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

pub fn main() -> ExitCode {
    let cli = config::parse();
    let logs_json = cli.as_ref().is_ok_and(|cli| matches!(cli.shared.log_format, LogFormat::Json));
    match cli.and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has had enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) if logs_json => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, play, shared }: Cli) -> anyhow::Result<()> {
    start_logging(&shared, matches!(command, Some(Command::Server(_))));
    let stop = Stop::on_signal()?;
    match command {
        None => play::host(&play, &shared, &stop),
        Some(Command::Join(arguments)) => play::join(&arguments, &shared, &stop),
        Some(Command::Server(arguments)) => server::run(&arguments, &shared, &stop),
        Some(Command::Backup(arguments)) => world::back_up(&arguments.world, &arguments.to),
        Some(Command::Bots(arguments)) => bots::run(&arguments, &shared, &stop),
        Some(Command::Soak(arguments)) => soak::run(&arguments, &shared, &stop),
    }
}

/// Who comes and goes is news only on a server, and other crates' chatter only when asked for.
fn start_logging(&Shared { verbose, log_format, .. }: &Shared, is_server: bool) {
    let ours = if verbose || is_server { Level::INFO } else { Level::WARN };
    let targets = Targets::new().with_target("boatgame", ours).with_target("wakeline_net", ours);
    let targets = if verbose { targets.with_default(Level::INFO) } else { targets };
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let lines = match log_format {
        LogFormat::Text => lines.with_target(verbose).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(targets).init();
}
