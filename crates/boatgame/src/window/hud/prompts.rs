//! Works out which controls to show the player, from what they control, where they are and which device they use.

use boatgame_rules::{
    Boat, Cargo, Chart, Crew, Hand, Health, Station, Storm, Tag, Tool, Walker, boat_in_reach,
    freight_to_unload, is_safe, landing, moored_at, ship_of, shovel_target, vessel_of,
};
use wakeline::{ActorId, View};

use super::HudContext;
use crate::window::devices::{Action, Device, Devices};

const KNOTS_PER_METRE_A_SECOND: f32 = 1.944;
const MOVES: [Action; 4] = [Action::AHEAD, Action::LEFT, Action::BACK, Action::RIGHT];

pub struct Prompts {
    pub status: String,
    pub keys: String,
    pub urgent: Option<String>,
    /// For fingers.
    pub buttons: Vec<(Action, &'static str)>,
}

/// What can be done as a boat, a hand, a walker or a spectator.
struct Activity {
    status: String,
    movement: &'static str,
    actions: Vec<(Action, &'static str)>,
    /// What can be done only here and now, with its word on a button and its words in a prompt. The first is prompted.
    context_actions: Vec<(Action, &'static str, &'static str)>,
    warning: Option<&'static str>,
}

impl Prompts {
    pub fn of(view: &View, devices: &Devices, context: &HudContext) -> Self {
        let me = view.me();
        let chart = Chart::of(view, view.seed());
        let device = devices.last_used;
        let Activity { status, movement, mut actions, context_actions, warning } = match me
            .map(|me| (me, view.get::<Boat>(me), view.get::<Walker>(me)))
        {
            Some((me, Some(boat), _)) => sailing(view, &chart, me, boat, device),
            Some((me, _, Some(walker))) => walking(view, &chart, me, walker),
            Some((me, ..)) if let Some(activity) = on_deck(view, &chart, me) => activity,
            _ => {
                let actions =
                    vec![(Action::JUMP, "Up"), (Action::CROUCH, "Down"), (Action::BOARD, "Sail")];
                Activity {
                    status: "Spectating".into(),
                    movement: "Fly",
                    actions,
                    context_actions: Vec::new(),
                    warning: None,
                }
            }
        };
        actions.extend([(Action::MAP, "Map"), (Action::PAUSE, "Menu")]);
        let name = |action| devices.name(action, context.settings);
        let stick =
            if device == Device::Pad { "Left stick".into() } else { MOVES.map(name).join(" ") };
        actions.extend([(Action::PLAYERS, "Players"), (Action::CHAT, "Chat")]);
        let named = actions
            .iter()
            .map(|&(action, label)| (name(action), label))
            .filter(|(key, _)| !key.is_empty());
        let keys: Vec<_> = [(stick, movement)]
            .into_iter()
            .chain(named)
            .map(|(key, label)| format!("[{key}]\u{a0}{label}"))
            .collect();

        let is_down = me
            .and_then(|me| view.get::<Health>(vessel_of(view, me)))
            .is_some_and(|it| !it.is_alive());
        let warning = is_down.then_some("Back to the nearest dock...").or(warning);
        let offer = context_actions
            .first()
            .filter(|_| device != Device::Touch)
            .map(|&(action, _, words)| format!("[{}] {words}", name(action)));
        let lacks_mouse = device == Device::Keyboard
            && !context.intent.looks
            && me.is_none_or(|me| view.get::<Boat>(me).is_none());
        actions.extend(context_actions.iter().map(|&(action, word, _)| (action, word)));
        Self {
            status: status
                + if me.is_some_and(|me| is_safe(view, view.seed(), vessel_of(view, me))) {
                    ", safe near the dock"
                } else {
                    ""
                },
            keys: keys.join("     "),
            urgent: warning
                .map(String::from)
                .or(offer)
                .or(lacks_mouse.then(|| "Click to look around".into())),
            buttons: actions,
        }
    }
}

fn sailing(view: &View, chart: &Chart, me: ActorId, boat: &Boat, device: Device) -> Activity {
    let is_racing = view.has_any(me, Tag::RACING);
    let is_moored = !is_racing && moored_at(chart.terrain(), boat).is_some();
    let can_load = is_moored && view.get::<Cargo>(me).is_some_and(|cargo| cargo.0.is_empty());
    let ashore = ashore(chart, boat).filter(|_| !is_racing);
    let load = can_load.then_some((Action::LOAD, "Load", "Load cargo"));
    let dock = (is_moored && device == Device::Touch).then_some((Action::DOCK, "Dock", ""));
    Activity {
        status: speed(boat.velocity.length()),
        movement: "Sail",
        actions: vec![
            (if device == Device::Keyboard { Action::JUMP } else { Action::USE }, "Fire"),
            (Action::HOME, "Home"),
            (Action::CREW, "Crew"),
        ],
        context_actions: [load, ashore, dock].into_iter().flatten().collect(),
        warning: peril(view, boat, view.get::<Crew>(me).is_some()),
    }
}

fn ashore(chart: &Chart, boat: &Boat) -> Option<(Action, &'static str, &'static str)> {
    landing(chart, boat).map(|_| (Action::BOARD, "Ashore", "Step ashore"))
}

fn peril(view: &View, boat: &Boat, has_crew: bool) -> Option<&'static str> {
    let is_in_storm =
        Storm::at(view.seed(), view.tick(), boat.at).is_some_and(|it| it.force(boat.at) > 0.3);
    match boat.water {
        _ if boat.is_swamped() => Some("Swamped! The hull is breaking"),
        0.7.. if has_crew => Some("Bail, or slow down!"),
        0.7.. => Some("Slow down, and let the pump work"),
        ..0.2 if is_in_storm => Some("A storm! Cargo pays more for it"),
        _ => None,
    }
}

fn on_deck(view: &View, chart: &Chart, me: ActorId) -> Option<Activity> {
    let (hand, boat) = (view.get::<Hand>(me)?, ship_of(view, me)?);
    let is_unloading = freight_to_unload(view, view.seed(), vessel_of(view, me)).is_some();
    let work = match (hand.station(), hand.carries) {
        (Station::Bow, true) => Ok(("Heave", "Heave it ashore")),
        (_, true) => Err(Some("Carry it to the bow")),
        (Station::Hold, _) if is_unloading => Ok(("Lift", "Lift a crate")),
        _ if is_unloading => Err(Some("Fetch a crate from the stern")),
        (Station::Bilge, _) if boat.water > 0.02 => Ok(("Bail", "Bail")),
        _ if boat.water > 0.3 => Err(Some("Bail, amidships")),
        (Station::Bow, _) => Ok(("Fire", "Fire the gun")),
        _ => Err(None),
    };
    let place = ["Aft, by the cargo", "Amidships, with the bucket", "In the bow, at the gun"];
    let deed = work.ok().map(|(word, words)| (Action::USE, word, words));
    Some(Activity {
        status: format!("{}, {}", place[hand.station() as usize], speed(boat.velocity.length())),
        movement: "Walk",
        actions: vec![(Action::HOME, "Leave the crew"), (Action::CREW, "Crew")],
        context_actions: deed.into_iter().chain(ashore(chart, boat)).collect(),
        warning: work.err().flatten(),
    })
}

fn speed(metres_a_second: f32) -> String {
    match (metres_a_second * KNOTS_PER_METRE_A_SECOND).round() as u32 {
        1 => "1 knot".into(),
        knots => format!("{knots} knots"),
    }
}

fn walking(view: &View, chart: &Chart, me: ActorId, walker: &Walker) -> Activity {
    let (status, mut actions) = match walker.tool {
        Tool::Shovel => ("Shovel", vec![(Action::USE, "Dig"), (Action::BUILD, "Build")]),
        Tool::Sling => ("Sling", vec![(Action::USE, "Shoot")]),
    };
    actions.extend([
        (Action::JUMP, "Jump"),
        (Action::CROUCH, "Crouch"),
        (Action::SWAP, "Swap"),
        (Action::HOME, "Home"),
    ]);
    let is_protected =
        walker.tool == Tool::Shovel && walker.rest_ticks > 0 && aims_at_a_dock(chart, walker);
    Activity {
        status: status.into(),
        movement: "Walk",
        actions,
        context_actions: Vec::from_iter(
            boat_in_reach(view, me).map(|_| (Action::BOARD, "Board", "Board your boat")),
        ),
        warning: is_protected.then_some("The land around a dock is protected"),
    }
}

fn aims_at_a_dock(chart: &Chart, walker: &Walker) -> bool {
    shovel_target(chart, walker).is_some_and(|target| {
        let island = chart.terrain().island_at(target.point);
        island.is_some_and(|island| island.dock().protects(island.local(target.point)))
    })
}

#[test]
fn one_knot_is_singular() {
    assert_eq!([0.0, 0.6, 1.0].map(speed), ["0 knots", "1 knot", "2 knots"]);
}
