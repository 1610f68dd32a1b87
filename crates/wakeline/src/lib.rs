//! Server-authoritative netcode that sends what players did, not where everything is.
//!
//! Write the rules once. The server and its clients run the same [`Step`], so the server relays
//! only inputs, and only to clients nearby. Whatever else changes an actor is noticed and sent as
//! a correction. For every actor in view and every confirmed tick, a client's copy equals the
//! server's bit for bit.
//!
//! ```
//! use wakeline::{Point, Referee, Rules, Step, Stick, Wire};
//!
//! #[derive(Wire, Clone, Default)]
//! struct Runner { #[wire(position)] at: Point, laps: u32 }
//!
//! // The signature is the sandbox: no other actor can be reached.
//! fn run(me: &mut Runner, step: &Step<Stick>) {
//!     me.at += step.input().direction().map(|axis| axis * 8.0 * step.dt());
//! }
//!
//! // Plain edits on the server, and no messages.
//! fn count_laps(world: &mut Referee<Stick>) {
//!     for (_, runner) in world.iter_mut::<Runner>().filter(|(_, runner)| runner.at.x() > 100.0) {
//!         *runner = Runner { at: Point::ORIGIN, laps: runner.laps + 1 };
//!     }
//! }
//!
//! let rules = Rules::new("race", 1)
//!     .view_distance(40.0)
//!     .component(run)
//!     .on_join(|world, player| world.spawn_for(player, Runner::default()))
//!     .referee(count_laps);
//! # wakeline::Simulation::new(rules, 0).unwrap();
//! ```
//!
//! This crate has no sockets, clocks or threads. `wakeline-net` hosts and joins over QUIC, and
//! [`sim`] runs a whole game in virtual time. [`World`], [`StableVec`], [`wire`], [`input`],
//! [`grid`] and [`math`] are each of use without a network.

// Lets the derive macros' paths work inside this crate.
extern crate self as wakeline;

mod client;
mod flags;
pub mod grid;
mod ids;
pub mod input;
mod limits;
pub mod math;
mod playback;
mod probe;
mod protocol;
mod replay;
mod replication;
mod rules;
mod server;
pub mod sim;
mod simulation;
mod stable_vec;
mod stored;
mod text;
mod warning;
pub mod wire;
mod world;

pub use client::{
    Client,
    actor_event::{ActorEvent, Reason},
    link::{LinkStatus, Loading},
    messages::Refusal,
    present::view::View,
    stats::ClientStats,
};
pub use flags::FlagSet;
pub use ids::{Group, Instance, NetId, PlayerId, PlayerKey};
pub use input::{Input, Stick};
pub use limits::LimitError;
pub use math::{Point, Point3, Random, Rotation};
pub use playback::Replay;
pub use protocol::{MIN_DATAGRAM_BYTES, disconnect::Disconnect, frame::traffic::Traffic};
pub use replication::{inspect::Inspected, mismatch::Mismatch};
pub use rules::{
    Rules,
    admission::{Answer, Applicant},
    mistakes::RulesError,
};
pub use server::{
    Server,
    carrier::{Carrier, PeerId},
    config::ServerConfig,
    report::{ServerEvent, ServerStats},
};
pub use simulation::{
    Simulation,
    finder::Pair,
    interact::Interact,
    outbox::{Owner, SendError},
    perspective::Viewpoint,
    referee::Referee,
    save::Save,
    step::Step,
};
pub use stable_vec::{Id, StableVec, WithIds};
pub use stored::{error::FileError, tape::Recording};
pub use text::plain_text;
pub use warning::Warning;
pub use wire::Wire;
pub use world::{
    ActorId, Element, Query, QueryMut, World, attach::AttachError, ground, location::Location,
};
