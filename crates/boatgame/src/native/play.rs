//! The ways to play: with a server of one's own, and on someone else's.

use std::io::{self, Write};

use anyhow::Result;
use boatgame_rules::{Controls, Greeting, Setup, rules};
use wakeline_net::{Game, Host, JoinConfig, PlayerSecret};

use super::{
    cli::{self, Join, Play, Player, Shared, WorldOptions},
    hosting::{self, Home, Keeper},
    profile,
    stop::Stop,
    terminal,
};

pub fn host(arguments: &Play, shared: &Shared, stop: &Stop) -> Result<()> {
    let Play { player, listen, bots, world, .. } = arguments;
    #[cfg(feature = "window")]
    if !player.no_window && super::desktop::host(arguments, shared, stop)? {
        return Ok(());
    }
    explain_the_map(player)?;

    let mut options = world.clone();
    options.web.no_web |= listen.is_none();
    // The autopilot digs, so it has a world of its own.
    let home = Home::of_player(arguments, "autopilot", shared)?;
    let (host, mut keeper) =
        hosting::start(listen.as_deref().or(Some("127.0.0.1:0")), home, &options, *bots, shared)?;
    let outcome = watch(host, &keeper, arguments, &options, stop, shared);
    keeper.finish().and(outcome)
}

fn watch(
    host: Host<Controls>,
    keeper: &Keeper,
    arguments: &Play,
    options: &WorldOptions,
    stop: &Stop,
    shared: &Shared,
) -> Result<()> {
    hosting::announce(&host, keeper, &options.web)?;
    if arguments.listen.is_none() {
        writeln!(io::stdout(), "To let other machines join, add --listen 4770.")?;
    }
    let (spectates, name) =
        (arguments.player.spectate, arguments.player.name.as_deref().unwrap_or("Autopilot"));
    // Only in memory is a player the host, who may always spectate.
    let (mut game, _host) = if spectates {
        (host.play(name)?, None)
    } else {
        let (invite, config) = (
            host.invite().expect("the host was told to listen"),
            JoinConfig::default().with_name(name),
        );
        let secret = shared
            .data_file("players/autopilot.key")
            .and_then(|path| PlayerSecret::load_or_create(&path).ok());
        (
            Game::join(
                rules(Setup::default()),
                invite,
                secret.into_iter().fold(config, JoinConfig::with_secret),
            )?,
            Some(host),
        )
    };
    game.client_mut().set_greeting(&Greeting {
        spectates,
        admin_key: None,
        password: options.password.clone(),
    })?;
    terminal::run(joined(game, stop)?, &stop.after(shared.seconds))
}

pub fn join(arguments: &Join, shared: &Shared, stop: &Stop) -> Result<()> {
    let Join { address, admin_key, password, player } = arguments;
    admin_key.as_deref().map_or(Ok(()), cli::check_admin_key)?;
    password.as_deref().map_or(Ok(()), cli::check_password)?;
    let greeting = Greeting {
        spectates: player.spectate,
        admin_key: admin_key.clone(),
        password: password.clone(),
    };
    #[cfg(feature = "window")]
    if !player.no_window && super::desktop::join(arguments, &greeting, shared, stop)? {
        return Ok(());
    }
    let game = joined(
        dial(address, player.name.as_deref().unwrap_or_default(), &greeting, shared)?,
        stop,
    )?;
    explain_the_map(player)?;
    terminal::run(game, &stop.after(shared.seconds))
}

/// Starts to join as this user's player.
pub fn dial(
    address: &str,
    name: &str,
    greeting: &Greeting,
    shared: &Shared,
) -> Result<Game<Controls>> {
    let (invite, mut config) = (address.parse()?, join_config(name, shared));
    // The game can be played from a read-only home, though only as a new player each time.
    match shared.data_file("players").map(|folder| profile::claim(&folder, name)) {
        Some(Ok(secret)) => config = config.with_secret(secret),
        Some(Err(error)) => tracing::warn!("joining as a new player, because {error:#}"),
        None => {}
    }
    let mut game = Game::join(rules(Setup::default()), &invite, config)?;
    game.client_mut().set_greeting(greeting)?;
    Ok(game)
}

/// How to join, with the keys of the servers that this user has met.
pub fn join_config(name: &str, shared: &Shared) -> JoinConfig {
    let config = JoinConfig::default().with_name(name);
    shared.data_file("known_servers").into_iter().fold(config, JoinConfig::with_known_servers)
}

/// Waits for the server's answer, so that a refusal on the command line is one sentence.
pub fn joined(mut game: Game<Controls>, stop: &Stop) -> Result<Game<Controls>> {
    for () in stop.frames() {
        game.update(Controls::default())?;
        if game.client().is_playing() {
            break;
        }
    }
    Ok(game)
}

fn explain_the_map(player: &Player) -> io::Result<()> {
    let why = if cfg!(feature = "window") {
        "There is no display"
    } else {
        "This build has no graphics and uses no display"
    };
    let instead = if player.spectate {
        "a map shows the harbour"
    } else {
        "an autopilot plays while you watch"
    };
    if player.no_window {
        Ok(())
    } else {
        writeln!(io::stdout(), "{why}, so {instead}. Ctrl-C stops it.")
    }
}
