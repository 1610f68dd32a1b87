//! Defines the command line. Scripts depend on these names, so a released one must keep working.

use std::{path::PathBuf, time::Duration};

use boatgame_rules::Setup;
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use super::typed;

/// Deliver cargo across an endless archipelago. With no command, it plays.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub play: Play,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub enum Command {
    /// Join someone's game
    Join(Join),
    /// Run a dedicated server
    #[command(
        after_help = "Each option is also a variable, such as BOATGAME_MAX_PLAYERS, and a key of the --config file, such as \
        `max-players = 64`. Flags win over variables, and variables over the file. A flag turns a switch off \
        as in --no-web=false. Type `help` for the console's commands."
    )]
    Server(Box<Serve>),
    /// Copy a saved world to a new folder, even while it is open
    Backup(Backup),
    /// Carry a player to another machine, or to a browser
    #[command(subcommand)]
    Identity(IdentityCommand),
    /// Connect many clients on autopilot to a server
    Bots(Bots),
    /// Play on a simulated network in virtual time, comparing every client with the server
    Soak(Soak),
}

#[derive(Args)]
pub struct Shared {
    /// Stop after this long [default: never, but 60 for soak]
    #[arg(long, global = true, value_name = "N", value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// Where to keep the settings, your own worlds, the server's identity, the player's secret and known servers' keys [default: the user's data folder] [env: BOATGAME_DATA_DIR]
    #[arg(long, global = true, value_name = "DIR", value_parser = typed::path())]
    pub data_dir: Option<PathBuf>,
    /// Log more
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// How to write logs
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct Backup {
    /// The world's folder
    #[arg(value_parser = typed::path())]
    pub world: PathBuf,
    /// The folder for the copy, which then opens with --world
    #[arg(value_parser = typed::path())]
    pub to: PathBuf,
}

#[derive(Subcommand)]
pub enum IdentityCommand {
    /// List the names that have an identity here
    List,
    /// Print a player's identity. Whoever has it is that player, on every server
    Export(Whose),
    /// Read an identity from standard input, and play as it under a name. The name's old identity is kept
    Import(Whose),
}

#[derive(Args)]
pub struct Whose {
    /// The player's name [default: the only one that has an identity here]
    #[arg(long)]
    pub name: Option<String>,
}

impl Shared {
    /// Where a file of the game's is kept, if this user has anywhere to keep one.
    pub fn data_file(&self, name: &str) -> Option<PathBuf> {
        let usual =
            || Some(directories::ProjectDirs::from("", "", "boatgame")?.data_dir().to_owned());
        self.data_dir.clone().or_else(usual).map(|folder| folder.join(name))
    }
}

#[derive(Args)]
pub struct Player {
    /// The name that others see
    #[arg(long)]
    pub name: Option<String>,
    /// Sail on autopilot with a text map, even if there is a display
    #[arg(long)]
    pub no_window: bool,
    /// Start with a free camera, and no boat
    #[arg(long)]
    pub spectate: bool,
}

#[derive(Args, Clone)]
#[group(skip)]
pub struct WorldOptions {
    /// The folder of a saved world, which is made if it has none [default: for a player, one in the data folder; for a server, nothing is saved]
    #[arg(long, value_name = "DIR", value_parser = typed::path())]
    pub world: Option<PathBuf>,
    /// Which archipelago to grow [default: a random one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many players can be in the game at once
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = value_parser!(u32).range(1..=100_000))]
    pub max_players: u32,
    /// Once a harbour has this many boats, newcomers start at the next
    #[arg(long, value_name = "N", default_value_t = Setup::USUAL_HARBOUR_SIZE, value_parser = value_parser!(u32).range(1..=100_000))]
    pub harbour_size: u32,
    /// Let anyone spectate, and not only admins
    #[arg(long)]
    pub allow_spectators: bool,
    /// What players need to join [env: BOATGAME_PASSWORD]
    #[arg(long, value_name = "TEXT", value_parser = typed::secret)]
    pub password: Option<String>,
    /// Whoever joins with this key may give commands in the chat, and change the world in the inspector [env: BOATGAME_ADMIN_KEY]
    #[arg(long, value_name = "KEY", value_parser = typed::secret)]
    pub admin_key: Option<String>,
    #[command(flatten)]
    pub web: WebOptions,
}

#[derive(Args, Clone)]
pub struct WebOptions {
    /// The built web client to serve [default: `web`, beside the program or its folder]
    #[arg(long, value_name = "DIR", value_parser = typed::path())]
    pub web_dir: Option<PathBuf>,
    /// Serve nothing to browsers
    #[arg(long)]
    pub no_web: bool,
    /// A certificate chain as PEM, to serve the page over HTTPS
    #[arg(long, value_name = "FILE", value_parser = typed::path())]
    pub tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE", value_parser = typed::path())]
    pub tls_key: Option<PathBuf>,
    /// Another origin at which a proxy shows the page, such as https://example.org:8443
    #[arg(long, value_name = "ORIGIN")]
    #[allow(rustdoc::bare_urls, reason = "it is help text")]
    pub web_origin: Vec<String>,
}

#[derive(Args)]
pub struct Play {
    #[command(flatten)]
    pub player: Player,
    /// Let others join on this UDP address, or on this port of every interface
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// Play in a new world, and keep nothing of it
    #[arg(long, conflicts_with = "world")]
    pub no_save: bool,
    /// How many boats the game sails itself
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = value_parser!(u32).range(..=10_000))]
    pub bots: u32,
    #[command(flatten)]
    pub world: WorldOptions,
}

#[derive(Args)]
pub struct Join {
    /// An invite, a host, or host:port
    pub address: String,
    /// The server's password
    #[arg(long, value_name = "TEXT", value_parser = typed::secret)]
    pub password: Option<String>,
    /// The server's admin key. It goes to that server, so it is never taken from the environment
    #[arg(long, value_name = "KEY", value_parser = typed::secret)]
    pub admin_key: Option<String>,
    #[command(flatten)]
    pub player: Player,
}

#[derive(Args)]
pub struct Serve {
    /// The UDP address to listen on, or a port of every interface. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "[::]:4770")]
    pub listen: String,
    /// How many boats the server sails itself
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=10_000))]
    pub bots: u32,
    /// A TOML file whose keys are these flags' names [env: BOATGAME_CONFIG]
    #[arg(long, value_name = "FILE", value_parser = typed::path())]
    pub config: Option<PathBuf>,
    /// Serve /metrics and /healthz on this TCP address, or on this port of every interface
    #[arg(long, value_name = "ADDR")]
    pub metrics: Option<String>,
    /// For a fleet, in place of --world: open the first world in this folder that no other server has open
    #[arg(long, value_name = "DIR", value_parser = typed::path())]
    pub worlds: Option<PathBuf>,
    /// Log the players, tick times and wire bytes every so many seconds
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=86_400))]
    pub stats: Option<u32>,
    #[command(flatten)]
    pub world: WorldOptions,
}

#[derive(Args)]
pub struct Bots {
    /// An invite, a host, or host:port
    pub address: String,
    /// The server's password
    #[arg(long, value_name = "TEXT", value_parser = typed::secret)]
    pub password: Option<String>,
    /// How many clients to connect
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=10_000))]
    pub count: u32,
    /// For a load test: all but the first 8 simulate nothing, and move the stick at random twice a second
    #[arg(long)]
    pub light: bool,
    /// Also print what the bytes down were for, by kind and by type
    #[arg(long, conflicts_with = "json")]
    pub traffic: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Soak {
    /// The seed of the world, the players and the network
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How many clients play
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u32).range(1..=2000))]
    pub players: u32,
    /// How many boats the server sails itself
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(..=10_000))]
    pub bots: u32,
    /// The round trip, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 150, value_parser = value_parser!(u64).range(..=2000))]
    pub rtt: u64,
    /// The range over which each one-way trip varies, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 30, value_parser = value_parser!(u64).range(..=2000))]
    pub jitter: u64,
    /// The share of datagrams lost each way
    #[arg(long, value_name = "PERCENT", default_value_t = 5.0, value_parser = percent)]
    pub loss: f64,
    /// How far from the origin to play, along both axes
    #[arg(long, value_name = "KM", default_value_t = 0, allow_negative_numbers = true, value_parser = value_parser!(i32).range(-900_000..=900_000))]
    pub distance_km: i32,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

fn seconds(text: &str) -> Result<Duration, String> {
    number_up_to(text, 1e9).map(Duration::from_secs_f64)
}

fn percent(text: &str) -> Result<f64, String> {
    number_up_to(text, 100.0)
}

fn number_up_to(text: &str, most: f64) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| format!("it must be a number from 0 to {most}"))
}
