//! Names the workloads, and fixes each one's players, world and link so that runs can be compared.

use std::{fmt, time::Duration};

use wakeline::sim::Link;

/// Ticks a second. Every third ends a frame.
pub const TICK_RATE: u32 = 60;
/// In metres. A client sees 3 by 3 cells.
pub const CELL_SIZE: f32 = 64.0;
/// Counting starts this long after all have joined.
pub const SETTLING_TIME: Duration = Duration::from_secs(2);
/// What QUIC, UDP and IP add to a datagram.
pub const PACKET_OVERHEAD_BYTES: f64 = 55.0;
const BOATS_PER_CELL: f32 = 3.5;
/// The players on each boat of a convoy.
pub(crate) const CREW: usize = 4;

/// What the players do, and on what link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    /// Boats that change course twice a second, on a clean link with a 100 ms round trip
    Cruise,
    /// Ten changes a second
    Twitch,
    /// A change at every tick
    Frantic,
    /// 256 boats that all see each other
    Harbour,
    /// The same, all steering at one point
    Pileup,
    /// A 150 ms round trip, 30 ms of jitter and 5% loss
    Lossy,
    /// Boats at rest
    Idle,
    /// 16 people in view of each other, who run and aim with a mouse at every tick
    Walkers,
    /// 16 people in view of each other, who play a shooter. Aim is relayed in 10 bits, and is exact for shots
    Shooter,
    /// The same play, with all 16 bits of aim relayed
    Shooter16,
    /// Boats that people race with an analogue stick
    Racers,
    /// Boats as in cruise, each with a driver and three riders who walk about on it
    Convoy,
    /// The arena example, moved by shooter's play, with each shot aimed at a head as it is drawn
    #[cfg(feature = "physics")]
    Arena,
    /// Three against three and a ball, all predicted rigid bodies
    #[cfg(feature = "physics")]
    Football,
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Workload {
    /// How many play, unless another number is asked for.
    pub fn usual_players(self) -> usize {
        match self {
            Self::Harbour | Self::Pileup => 256,
            Self::Walkers | Self::Shooter | Self::Shooter16 => 16,
            #[cfg(feature = "physics")]
            Self::Arena => 16,
            #[cfg(feature = "physics")]
            Self::Football => 6,
            _ => 1024,
        }
    }

    /// How many cells wide the world is. It is square, and wraps.
    pub fn cells(self, players: usize) -> u32 {
        match self {
            Self::Harbour | Self::Pileup | Self::Walkers | Self::Shooter | Self::Shooter16 => 3,
            Self::Convoy => Self::Cruise.cells(players.div_ceil(CREW)),
            _ => (players as f32 / BOATS_PER_CELL).sqrt().round().max(1.0) as u32,
        }
    }

    /// The link between the server and each client.
    pub fn link(self) -> Link {
        match self {
            Self::Lossy => Link::new(Duration::from_millis(150))
                .with_jitter(Duration::from_millis(30))
                .with_loss(0.05),
            _ => Link::new(Duration::from_millis(100)),
        }
    }

    /// Whether recordings of people can drive it.
    pub fn takes_traces(self) -> bool {
        self.is_shooter() || self == Self::Racers
    }

    /// Whether people play it with keys and a mouse.
    pub(crate) fn is_shooter(self) -> bool {
        match self {
            Self::Shooter | Self::Shooter16 => true,
            #[cfg(feature = "physics")]
            Self::Arena => true,
            _ => false,
        }
    }

    /// The most that can play it.
    pub fn most_players(self) -> usize {
        match self {
            #[cfg(feature = "physics")]
            Self::Arena => 32,
            #[cfg(feature = "physics")]
            Self::Football => 8,
            _ => usize::MAX,
        }
    }

    /// How often a player takes a new stick position, on average.
    pub(crate) fn changes_per_second(self) -> f32 {
        match self {
            Self::Twitch => 10.0,
            Self::Frantic => TICK_RATE as f32,
            Self::Idle => 0.0,
            _ => 2.0,
        }
    }
}
