//! Reads the command line, and shows a traveller in the terminal.

use std::{
    env,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    sync::mpsc,
    time::Duration,
};

use anyhow::Result;
use clap::{Parser, Subcommand};
use realm::{
    game::{WORLDS, rules},
    servers::{launch::Realm, lobby, service, world},
    traveller::Traveller,
};
use wakeline_net::{Game, Invite, JoinConfig, PlayerSecret};

const FRAME: Duration = Duration::from_millis(30);

/// With no command, it starts the whole realm on loopback, and a traveller. Any server that you kill is started again.
#[derive(Parser)]
struct Arguments {
    /// Where the realm and the traveller keep their files
    #[arg(long, default_value = "target/realm")]
    data: PathBuf,
    /// Takes browsers too, and serves them the page in this folder
    #[arg(long)]
    page: Option<PathBuf>,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Subcommand)]
enum Role {
    /// Runs the login service
    Service(service::Options),
    /// Runs the lobby
    Lobby(lobby::Options),
    /// Runs a world
    World(world::Options),
    /// Travels in a realm that is running
    Join {
        /// The lobby's invite
        lobby: Invite,
    },
}

pub(crate) fn main() -> Result<()> {
    let Arguments { data, page, role } = Arguments::parse();
    match role {
        Some(Role::Service(options)) => service::run(options),
        Some(Role::Lobby(options)) => lobby::run(options),
        Some(Role::World(options)) => world::run(options),
        Some(Role::Join { lobby }) => travel(&lobby, &data.join("guest.key"), || Ok(())),
        None => {
            let Realm { mut processes, lobby } =
                Realm::start(&env::current_exe()?, &data, page.as_deref())?;
            for (name, process) in [["service", "lobby"], WORLDS].concat().iter().zip(&processes) {
                println!("{name}: process {} at {}", process.id(), process.address);
            }
            if page.is_some() {
                println!("In a browser: http://{}/", lobby.address());
            }
            travel(&lobby, &data.join("traveller.key"), || {
                for process in &mut processes {
                    if process.has_ended() {
                        process.restart()?;
                        println!("\nstarted again as process {}", process.id());
                    }
                }
                Ok(())
            })
        }
    }
}

/// Until Ctrl-C.
fn travel(lobby: &Invite, secret: &Path, mut between: impl FnMut() -> Result<()>) -> Result<()> {
    let (stop, stopped) = mpsc::sync_channel(1);
    ctrlc::set_handler(move || _ = stop.try_send(()))?;
    let config = JoinConfig::default().with_secret(PlayerSecret::load_or_create(secret)?);
    let join = || Game::join(rules(), lobby, config.clone());
    let (mut traveller, mut world) = (Traveller::new(join, Duration::from_secs(5)), String::new());
    let mut out = io::stdout();
    while stopped.recv_timeout(FRAME).is_err() {
        between()?;
        match traveller.frame() {
            Ok(Some(sight)) if sight.world != world => {
                write!(out, "\n{sight}")?;
                world = sight.world;
            }
            Ok(Some(sight)) if out.is_terminal() => write!(out, "\r{sight}")?,
            Ok(_) => {}
            Err(error) => {
                write!(out, "\n{error}")?;
                world.clear();
            }
        }
        out.flush()?;
    }
    Ok(writeln!(out)?)
}
