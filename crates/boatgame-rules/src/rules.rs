//! Registers the whole game with Wakeline. The order matters: it is the order in which steps and hooks run, and it
//! numbers the elements and messages on the wire.

use wakeline::{ActorId, PlayerId, Referee, Rotation, Rules};

use crate::{
    actors::{
        TICK_RATE,
        boarding::Berth,
        boat::{self, Boat},
        captain::{Captain, Purse},
        cargo::{Cargo, Flotsam},
        controls::Controls,
        events::EventQueue,
        firing,
        hand::{self, Crew, Hand},
        health,
        logbook::Logbook,
        prop,
        puff::Puff,
        racing,
        rig::Rig,
        shot,
        tag::Tag,
        walker::{self, Walker},
    },
    interact::{collisions, deck, shots, tools, trade},
    land::{chunk::Land, generator::Generator},
    server::{
        ashore::{CaptainHealth, SeesBoat},
        bots::{fleet, sailor::Sailor},
        dock_props::{self, HomeCell},
        events, harbour, login,
        notices::{News, Notice},
        orders::{self, Order, OrderLimit},
        payment::{Paid, PendingPayments},
        races::Races,
        requests::{self, Roster},
        rounds,
        saves::{
            archive::Archive,
            batches,
            boats::{FormerCaptain, RecordKey},
        },
        setup::Setup,
        talk,
        tally::Tally,
        treasure::{Bottle, MapCount},
    },
};

/// Raise it whenever a step or the terrain gives other results.
const VERSION: u32 = 2;
const CELL_SIZE: f32 = 128.0;
const VIEW_RADIUS_CELLS: u32 = 2;
/// A hull's radius or a body's height, and a frame of a cannonball's flight.
const GROUND_REACH: f32 = 8.0;

/// The rules of the game. Servers that are made from them share no state.
pub fn rules(setup: Setup) -> Rules<Controls> {
    let Setup { load_world, save_queue, save_warning, .. } = setup.clone();
    let new_archive = move || {
        let saved = load_world.as_ref().map(|load| load());
        Archive::new(saved, save_queue.clone().unwrap_or_default(), save_warning.as_deref())
    };
    talk::register(Rules::new("boatgame", VERSION))
        .tick_rate(TICK_RATE as u32, 3)
        .grid(CELL_SIZE, VIEW_RADIUS_CELLS)
        .ground::<Land>(Land::WIDTH as f32, GROUND_REACH)
        .tags(Tag::LOCAL)
        .controlled_tag(Tag::LOCAL)
        .attaching()
        .owning()
        .global::<Generator>()
        .component(health::recover)
        .component(firing::reload)
        .component(boat::sail)
        .rotation(
            |boat: &Boat| Rotation::from_heading(boat.heading),
            |boat, to| boat.heading = to.heading(),
        )
        .component(racing::round_marks)
        .component(walker::walk)
        .component(hand::walk_deck)
        .component(shot::fly)
        .component(prop::drift)
        .container::<Captain>()
        .container::<Berth>()
        .container::<Cargo>()
        .container::<Purse>()
        .container::<Rig>()
        .container::<Flotsam>()
        .container::<Crew>()
        .container::<Logbook>()
        .owner_only::<Logbook>()
        .server_only::<Sailor>()
        .server_only::<SeesBoat>()
        .server_only::<Bottle>()
        .server_only::<FormerCaptain>()
        .server_only::<OrderLimit>()
        .server_only::<CaptainHealth>()
        .server_only::<HomeCell>()
        .server_only::<RecordKey>()
        .server_only::<PendingPayments>()
        .shown_late::<Walker>()
        .shown_late::<Hand>()
        .resource(move || setup.clone())
        .resource(new_archive)
        .resource(EventQueue::default)
        .resource(MapCount::default)
        .resource(Races::default)
        .resource(Tally::default)
        .message::<Puff>()
        .message::<News>()
        .message::<Notice>()
        .message::<Roster>()
        .message::<Paid>()
        .command(trade::apply)
        .interact(collisions::bounce)
        .interact(tools::use_tools)
        .interact(deck::work)
        .interact(shots::strike)
        .interact(collisions::jostle)
        // First, so that the other hooks see what the steps asked for.
        .referee(events::handle_all)
        .referee(fleet::play)
        .referee(rounds::make)
        // Last, so that a batch has all that the tick did.
        .referee(batches::end_tick)
        .on_start(harbour::choose_generator)
        .on_start(batches::restore_world)
        .on_start(harbour::launch_bots)
        .admit(login::admit)
        .on_join(login::welcome)
        .on_rejoin(login::welcome)
        .on_leave(login::leave)
        .on_leave(|world, _| batches::seal_if_last_player(world))
        .on_message(requests::answer)
        .message_limit::<requests::Request>(requests::MAX_REQUEST_BYTES)
        .on_message(orders::answer)
        .message_limit::<Order>(orders::MAX_ORDER_BYTES)
        .priority(priority)
        .on_cell_wake(dock_props::spawn)
        .on_cell_sleep(dock_props::despawn)
}

/// On a slow link, people matter more than bots, and bots more than what drifts.
fn priority(world: &Referee<Controls>, _: PlayerId, actor: ActorId) -> f32 {
    if world.has_any(actor, Tag::PLAYER) {
        4.0
    } else if world.has_any(actor, Tag::BOT) {
        1.0
    } else {
        0.5
    }
}
