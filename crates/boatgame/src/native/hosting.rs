//! Starts a server: for the dedicated command, and for a player's own game.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use boatgame_rules::{Archive, Controls, SaveQueue, Setup, rules};
use wakeline::ServerConfig;
use wakeline_net::{Host, HostConfig, Identity, WebConfig};

use super::{
    cli::{Play, Shared, WebOptions, WorldOptions},
    outlet, typed,
    world::{self, Saver, World},
};

/// A folder that was not named is served only if it has this file, so that it is surely the web client.
const BUILT_MARK: &str = "boatgame.txt";

/// Where a world is kept.
pub enum Storage {
    Saved(Box<World>),
    /// With the reason, if the players would expect the world to be saved.
    Unsaved(Option<String>),
}

/// Saves a host's world. Drop the host first.
pub struct Persistence {
    pub queue: SaveQueue,
    pub folder: Option<PathBuf>,
    saver: Option<Saver>,
}

impl Persistence {
    pub fn finish(&mut self) -> Result<()> {
        match &mut self.saver {
            Some(saver) => saver.finish(),
            None => Ok(()),
        }
    }
}

impl Storage {
    /// The storage for a player's own game: the folder that they named, or else one in their data folder, for each seed that they ask for.
    pub fn of_player(play: &Play, usual_name: &str, shared: &Shared) -> Result<Self> {
        let WorldOptions { world, seed, .. } = &play.world;
        let name = seed.map_or(usual_name.into(), |seed| format!("{usual_name}-{seed}"));
        let outcome = match (world, shared.data_file("worlds")) {
            _ if play.no_save => return Ok(Self::Unsaved(None)),
            (Some(folder), _) => return Ok(Self::Saved(World::open(folder, *seed)?.into())),
            (None, Some(worlds)) => World::open(&worlds.join(name), *seed),
            (None, None) => {
                Err(anyhow::anyhow!("there is no data folder; name one with --data-dir"))
            }
        };
        match outcome {
            Ok(world) => Ok(Self::Saved(world.into())),
            Err(error) if world::is_unreadable(&error) => {
                Err(anyhow::anyhow!("{error:#}, or play with --world DIR or --no-save"))
            }
            // A second window, or a read-only home, can still play.
            Err(error) => {
                tracing::warn!("this game is not saved: {error:#}");
                Ok(Self::Unsaved(Some(format!(
                    "This game is not saved. Its world cannot be opened: {}.",
                    error.root_cause()
                ))))
            }
        }
    }
}

/// It listens on `address`, if there is one.
pub fn start(
    address: Option<&str>,
    storage: Storage,
    options: &WorldOptions,
    bots: u32,
    shared: &Shared,
) -> Result<(Host<Controls>, Persistence)> {
    typed::check_secrets(options.admin_key.as_deref(), options.password.as_deref())?;
    for (what, secret) in [("password", &options.password), ("admin key", &options.admin_key)] {
        if let Some(oddity) = secret.as_deref().and_then(typed::oddity) {
            tracing::warn!("the {what} has {oddity}, which players must type too");
        }
    }
    let mut setup = Setup {
        bots,
        secret: crate::random_secret()?,
        harbour_size: Some(options.harbour_size),
        allows_spectators: options.allow_spectators,
        admin_key: options.admin_key.clone(),
        password: options.password.clone(),
        ..Setup::default()
    };
    let (seed, identity, store) = match storage {
        Storage::Saved(world) => {
            setup.generator = world.generator;
            setup.load_world = Some(world::loader(world.records));
            (world.seed, Some(world.identity), Some(world.store))
        }
        Storage::Unsaved(why) => {
            setup.save_warning = why;
            let identity = if address.is_some() { users_identity(shared)? } else { None };
            (options.seed.unwrap_or_else(random_seed), identity, None)
        }
    };
    let server =
        ServerConfig::default().with_seed(seed).with_max_players(options.max_players as usize);
    let mut config = HostConfig::default().with_server(server);
    if let Some(identity) = identity {
        config = config.with_identity(identity);
    }
    if let Some(address) = address {
        config = config.with_listen(address);
        if let Some(web) = page(&options.web)? {
            config = config.with_web(web);
        }
    }
    let host = Host::start(rules(setup), config)?;
    let queue = host.server().world().resource::<Archive>().queue().clone();
    let folder = store.as_ref().map(|store| store.folder().into());
    let saver = store.map(|store| Saver::start(store, queue.clone())).transpose()?;
    Ok((host, Persistence { queue, folder, saver }))
}

/// The identity of a server that has no world to keep one in.
fn users_identity(shared: &Shared) -> Result<Option<Identity>> {
    let Some(path) = shared.data_file("identity.key") else {
        tracing::warn!(
            "there is no data folder, so this server's invite ends with it; name one with --data-dir"
        );
        return Ok(None);
    };
    Ok(Some(Identity::load_or_create(&path)?))
}

fn page(options: &WebOptions) -> Result<Option<WebConfig>> {
    ensure!(
        options.tls_cert.is_some() == options.tls_key.is_some(),
        "`tls-cert` and `tls-key` go together"
    );
    let built = || {
        let program = std::env::current_exe().ok()?;
        program
            .ancestors()
            .skip(1)
            .take(2)
            .map(|folder| folder.join("web"))
            .find(|it| it.join(BUILT_MARK).is_file())
    };
    let Some(folder) = options.web_dir.clone().or_else(built).filter(|_| !options.no_web) else {
        ensure!(
            options.no_web || options.tls_cert.is_none(),
            "there is no web client to serve with that certificate; run `cargo web`"
        );
        return Ok(None);
    };
    let mut config = WebConfig::new(folder);
    if let Some((chain, key)) = options.tls_cert.as_ref().zip(options.tls_key.as_ref()) {
        config = config.with_certificate(chain, key);
    }
    for origin in &options.web_origin {
        config = config.with_origin(origin);
    }
    Ok(Some(config))
}

pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000
}

/// Says where a host listens, if it does, and how to join it.
pub fn announce(
    host: &Host<Controls>,
    persistence: &Persistence,
    web: &WebOptions,
) -> io::Result<()> {
    let Some((address, invite)) = host.address().zip(host.invite()) else { return Ok(()) };
    let seed = host.server().world().seed();
    let mut out = outlet::stdout();
    writeln!(out, "listening on {address}")?;
    let who = if address.ip().is_loopback() { "From this machine" } else { "From this network" };
    writeln!(out, "The world's seed is {seed}. {who}, join with: boatgame join {invite}")?;
    match host.page_url() {
        Some(link) if link.starts_with("https") || address.ip().is_loopback() => {
            writeln!(out, "In a browser: {link}")
        }
        Some(link) => writeln!(out, "In a browser: {link} (not encrypted; --tls-cert makes it so)"),
        None if web.no_web => Ok(()),
        None => writeln!(
            out,
            "For players in browsers, build the web client with `cargo web`, or name one with --web-dir."
        ),
    }?;
    match &persistence.folder {
        Some(folder) => writeln!(out, "The world is saved in {}.", folder.display()),
        None => writeln!(out, "The world is not saved; --world DIR keeps it."),
    }
}
