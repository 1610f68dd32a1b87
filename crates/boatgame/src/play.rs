//! The two ways to play: with a server of one's own, and on someone else's.

use std::io::{self, Write};

use anyhow::Result;
use boatgame_rules::{Controls, Greeting, Setup, rules};
use wakeline_net::{Game, HostConfig, JoinConfig};

use crate::{
    cli::{Join, Play, Player, Shared, checked_key},
    hosting, profile,
    stop::Stop,
    terminal,
};

pub const RECONNECTING: &str = "The server is not answering. Reconnecting...";

pub fn host(arguments: &Play, shared: &Shared, stop: &Stop) -> Result<()> {
    let Play { player, listen, bots, world } = arguments;
    let listening =
        || listen.as_ref().map(|address| hosting::listening(address, shared)).transpose();
    let in_memory = || {
        let host = hosting::start(listening()?.unwrap_or_default(), world, *bots)?;
        hosting::announce(&host)?;
        joined(host.play(player.name.as_deref().unwrap_or_default())?, player, None, stop)
    };
    if try_window(player, shared, stop, in_memory)? {
        return Ok(());
    }

    let config = listening()?.unwrap_or_else(|| HostConfig::default().with_listen("127.0.0.1:0"));
    let host = hosting::start(config, world, *bots)?;
    hosting::announce(&host)?;
    if listen.is_none() {
        writeln!(io::stdout(), "To let other machines join, add --listen 4770.")?;
    }
    let name = player.name.as_deref().unwrap_or("Autopilot");
    // Only in memory is a player the host, who may always spectate.
    let (game, _host) = if player.spectate {
        (host.play(name)?, None)
    } else {
        let invite = host.invite().expect("the host was told to listen");
        (
            Game::join(rules(Setup::default()), invite, JoinConfig::default().with_name(name))?,
            Some(host),
        )
    };
    terminal::run(joined(game, player, None, stop)?, &stop.after(shared.seconds))
}

pub fn join(
    Join { address, admin_key, player }: &Join,
    shared: &Shared,
    stop: &Stop,
) -> Result<()> {
    let (invite, admin_key) = (address.parse()?, checked_key(admin_key.as_ref())?);
    let name = player.name.as_deref().unwrap_or_default();
    let mut config = join_config(name, shared);
    // The game can be played from a read-only home, though only as a new player each time.
    match shared.data_file("players").map(|folder| profile::claim(&folder, name)) {
        Some(Ok(secret)) => config = config.with_secret(secret),
        Some(Err(error)) => tracing::warn!("joining as a new player, because {error:#}"),
        None => {}
    }
    let connect = || {
        let game = Game::join(rules(Setup::default()), &invite, config.clone())?;
        joined(game, player, admin_key.clone(), stop)
    };
    if try_window(player, shared, stop, connect)? {
        return Ok(());
    }
    terminal::run(connect()?, &stop.after(shared.seconds))
}

/// How to join, with the keys of the servers that this user has met.
pub fn join_config(name: &str, shared: &Shared) -> JoinConfig {
    let config = JoinConfig::default().with_name(name);
    shared.data_file("known_servers").into_iter().fold(config, JoinConfig::with_known_servers)
}

/// Waits for the server's answer, so that a refusal is one sentence and not a window that vanishes.
fn joined(
    mut game: Game<Controls>,
    player: &Player,
    admin_key: Option<String>,
    stop: &Stop,
) -> Result<Game<Controls>> {
    game.client_mut().set_greeting(&Greeting { spectates: player.spectate, admin_key })?;
    for () in stop.frames() {
        game.update(Controls::default())?;
        if game.client().is_playing() {
            break;
        }
    }
    Ok(game)
}

/// Plays in a window if there can be one, and otherwise says why not and gives false.
#[cfg_attr(not(feature = "window"), allow(unused_variables, reason = "only a window uses them"))]
fn try_window(
    player: &Player,
    shared: &Shared,
    stop: &Stop,
    connect: impl FnOnce() -> Result<Game<Controls>>,
) -> Result<bool> {
    if player.no_window {
        return Ok(false);
    }
    #[cfg(feature = "window")]
    if crate::window::may_have_display()
        && crate::window::run(connect()?, stop.after(shared.seconds))?
    {
        return Ok(true);
    }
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
    writeln!(io::stdout(), "{why}, so {instead}. Ctrl-C stops it.")?;
    Ok(false)
}
