//! The program on a desktop or a server.

mod bots;
mod cli;
#[cfg(feature = "window")]
mod desktop;
mod hosting;
#[cfg(feature = "window")]
mod pads;
mod play;
mod profile;
mod soak;
#[cfg(feature = "window")]
mod speaker;
mod stop;
mod terminal;
#[cfg(feature = "window")]
mod text_file;

use std::{io, process::ExitCode};

use clap::Parser;
use cli::{Cli, Command};
use stop::Stop;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.shared.verbose, matches!(cli.command, Some(Command::Server(_))));
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has had enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, play, shared }: Cli) -> anyhow::Result<()> {
    let stop = Stop::on_signal()?;
    match command {
        None => play::host(&play, &shared, &stop),
        Some(Command::Join(arguments)) => play::join(&arguments, &shared, &stop),
        Some(Command::Server(arguments)) => hosting::serve(&arguments, &shared, &stop),
        Some(Command::Bots(arguments)) => bots::run(&arguments, &shared, &stop),
        Some(Command::Soak(arguments)) => soak::run(&arguments, &shared, &stop),
    }
}

/// Who comes and goes is news only on a server, and other crates' chatter only when asked for.
fn start_logging(verbose: bool, is_server: bool) {
    let ours = if verbose || is_server { Level::INFO } else { Level::WARN };
    let targets = Targets::new().with_target("boatgame", ours).with_target("wakeline_net", ours);
    let targets = if verbose { targets.with_default(Level::INFO) } else { targets };
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_target(verbose).with_writer(io::stderr))
        .with(targets)
        .init();
}
