//! Starts a game from the command line, on the player's own server or on someone else's. It plays in a window if there
//! is a display, and otherwise in the terminal.

use std::io::{self, Write};

use anyhow::Result;
use boatgame_rules::{Controls, Greeting, Setup, rules};
use wakeline_net::{Game, Host, JoinConfig, PlayerSecret};

use super::{
    cli::{Join, Play, Player, Shared, WorldOptions},
    hosting::{self, Persistence, Storage},
    outlet,
    profile::{MAX_NAME_BYTES, Profiles},
    stop::Stop,
    terminal, typed,
};

pub fn host(arguments: &Play, shared: &Shared, stop: &Stop) -> Result<()> {
    let Play { player, listen, bots, world, .. } = arguments;
    warn_of_a_long_name(player);
    #[cfg(feature = "window")]
    if !player.no_window && super::desktop::host(arguments, shared, stop)? {
        return Ok(());
    }
    explain_the_map(player)?;

    let mut options = world.clone();
    options.web.no_web |= listen.is_none();
    // The autopilot digs, so it has a world of its own.
    let storage = Storage::of_player(arguments, "autopilot", shared)?;
    let (host, mut persistence) = hosting::start(
        listen.as_deref().or(Some("127.0.0.1:0")),
        storage,
        &options,
        *bots,
        shared,
    )?;
    let outcome = watch(host, &persistence, arguments, &options, stop, shared);
    persistence.finish().and(outcome)
}

fn watch(
    host: Host<Controls>,
    persistence: &Persistence,
    arguments: &Play,
    options: &WorldOptions,
    stop: &Stop,
    shared: &Shared,
) -> Result<()> {
    hosting::announce(&host, persistence, &options.web)?;
    if arguments.listen.is_none() {
        writeln!(outlet::stdout(), "To let other machines join, add --listen 4770.")?;
    }
    let spectates = arguments.player.spectate;
    let name = arguments.player.name.as_deref().unwrap_or("Autopilot");
    // Only in memory is a player the host, who may always spectate.
    let (mut game, _host) = if spectates {
        (host.play(name)?, None)
    } else {
        let invite = host.invite().expect("the host was told to listen");
        let mut config = JoinConfig::default().with_name(name);
        if let Some(path) = shared.data_file("players/autopilot.key")
            && let Ok(secret) = PlayerSecret::load_or_create(&path)
        {
            config = config.with_secret(secret);
        }
        (Game::join(rules(Setup::default()), invite, config)?, Some(host))
    };
    game.client_mut().set_greeting(&Greeting {
        spectates,
        admin_key: None,
        password: options.password.clone(),
    })?;
    terminal::run(joined(game, stop)?, None, &stop.after(shared.seconds))
}

/// `own` is for a game that the player then hosts from the window.
#[cfg_attr(not(feature = "window"), expect(unused_variables))]
pub fn join(arguments: &Join, own: &Play, shared: &Shared, stop: &Stop) -> Result<()> {
    let Join { address, admin_key, password, player } = arguments;
    typed::check_secrets(admin_key.as_deref(), password.as_deref())?;
    warn_of_a_long_name(player);
    let greeting = Greeting {
        spectates: player.spectate,
        admin_key: admin_key.clone(),
        password: password.clone(),
    };
    #[cfg(feature = "window")]
    if !player.no_window && super::desktop::join(arguments, own, &greeting, shared, stop)? {
        return Ok(());
    }
    let join = || connect(address, player.name.as_deref().unwrap_or_default(), &greeting, shared);
    let game = joined(join()?, stop)?;
    explain_the_map(player)?;
    terminal::run(game, Some(&join), &stop.after(shared.seconds))
}

fn warn_of_a_long_name(player: &Player) {
    if let Some(name) = player.name.as_ref().filter(|name| name.trim().len() > MAX_NAME_BYTES) {
        tracing::warn!(
            "a name has at most {MAX_NAME_BYTES} bytes, so yours is {:?}",
            wakeline::plain_text(name, MAX_NAME_BYTES)
        );
    }
}

/// Starts to join as this user's player.
pub fn connect(
    address: &str,
    name: &str,
    greeting: &Greeting,
    shared: &Shared,
) -> Result<Game<Controls>> {
    let invite = address.parse()?;
    let mut config = join_config(name, shared);
    // The game can be played from a read-only home, though only as a new player each time.
    match Profiles::open(shared).and_then(|profiles| profiles.get_or_create(name)) {
        Ok(secret) => config = config.with_secret(secret),
        Err(error) => tracing::warn!("joining as a new player, because {error:#}"),
    }
    let mut game = Game::join(rules(Setup::default()), &invite, config)?;
    game.client_mut().set_greeting(greeting)?;
    Ok(game)
}

/// How to join, with the keys of the servers that this user has met.
pub fn join_config(name: &str, shared: &Shared) -> JoinConfig {
    let config = JoinConfig::default().with_name(name);
    match shared.data_file("known_servers") {
        Some(path) => config.with_known_servers(path),
        None => config,
    }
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
        writeln!(outlet::stdout(), "{why}, so {instead}. Ctrl-C stops it.")
    }
}
