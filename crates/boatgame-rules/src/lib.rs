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
    boarding::{Berth, boat_in_reach, crew_of, landing, own_boat, ship_of, vessel_of},
    boat::Boat,
    cannon::Cannon,
    captain::{Captain, Purse},
    cargo::{Cargo, Contract, Flotsam, Load, has_room},
    controls::{Button, Controls},
    hand::{Crew, Hand, Station},
    health::Health,
    logbook::{Invitation, Logbook, TreasureMap},
    prop::{Prop, PropKind},
    puff::{Puff, PuffKind},
    racer::Racer,
    rig::Rig,
    shot::{Ammo, Shot},
    tag::Tag,
    walker::{Tool, Walker},
};
pub use interact::{
    offers::{
        MOORING_RADIUS, dock_of, freight_to_unload, moored_at, next_stop, offers, open_offers,
        open_race,
    },
    safety::is_safe,
    tools::shovel_target,
    trade::Trade,
};
pub use land::{
    chart::Chart,
    chunk::{Land, Stroke},
    column::Column,
    course::Course,
    dock::Dock,
    field::Field,
    generator::Generator,
    island::Island,
    plants::{Plant, PlantKind},
    spot::Spot,
    terrain::Terrain,
    weather::Storm,
};
pub use rules::rules;
pub use server::{
    bots::{autopilot::Autopilot, sailor::Sailor},
    console::run_command,
    login::Greeting,
    notices::{Chat, MAX_CHAT_BYTES, News, Notice},
    orders::Order,
    payment::{Earning, Paid},
    races::race_time,
    requests::{Newcomer, Request, Roster},
    saves::{
        archive::Archive,
        queue::SaveQueue,
        records::{FlotsamRecord, PlayerRecord, RaceRecord, Records, Token},
    },
    setup::{Setup, WorldLoader},
    spawn::spawn_point,
    talk::{Standing, Standings, Talk},
    tally::Tally,
};
