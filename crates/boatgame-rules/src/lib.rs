//! Boat Game's rules: boats, people on foot, the land and what flies over it. There is no netcode here, and no graphics.
//!
//! Each folder imports only those before it: `land`, `actors`, `interact`, `server`. Every machine runs the first two,
//! so their code must be deterministic. `rules.rs` registers it all with Wakeline, and is the place to start reading.
//!
//! This is the inside of the `boatgame` program, and a large example to read. It is no library to build on: it changes with the game.

#![doc(hidden)]

mod actors;
mod interact;
mod land;
mod rules;
mod server;

pub use actors::{
    TICK_RATE,
    boarding::{Berth, boat_in_reach, landing, own_boat},
    boat::Boat,
    cannon::Cannon,
    captain::{Captain, Purse},
    cargo::{Cargo, Contract, Flotsam},
    controls::{Button, Controls},
    health::Health,
    prop::{Prop, PropKind},
    puff::{Puff, PuffKind},
    rig::Rig,
    shot::{Ammo, Shot},
    tag::Tag,
    walker::{Tool, Walker},
};
pub use interact::{
    offers::{MOORING_RADIUS, moored_at, next_stop, offers, open_offers},
    safety::is_safe,
    tools::shovel_target,
    trade::Trade,
};
pub use land::{
    chart::Chart,
    chunk::{Land, Stroke},
    dock::Dock,
    field::Field,
    island::{Column, Island},
    spot::Spot,
    terrain::Terrain,
};
pub use rules::rules;
pub use server::{
    bots::{autopilot::Autopilot, pilot::Pilot},
    console::run_command,
    login::Greeting,
    notices::{Chat, MAX_CHAT_BYTES, Notice},
    payment::Paid,
    requests::{Newcomer, Request, Roster},
    saves::{
        archive::Archive,
        queue::SaveQueue,
        records::{FlotsamRecord, PlayerRecord, Records, Token},
    },
    setup::{Setup, WorldLoader},
    spawn::spawn_point,
    talk::{Standing, Standings, Talk},
};
