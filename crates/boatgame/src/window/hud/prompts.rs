//! Works out which controls to show the player, from what they control, where they are and which device they use.

use boatgame_rules::{
    Boat, Cargo, Chart, Health, Tool, Walker, boat_in_reach, is_safe, landing, moored_at,
    shovel_target,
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

/// What can be done as a boat, a walker or a spectator.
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
        let chart = Chart::new(view.seed(), view.ground());
        let device = devices.last_used;
        let Activity { status, movement, mut actions, context_actions, warning } = match me
            .map(|me| (me, view.get::<Boat>(me), view.get::<Walker>(me)))
        {
            Some((me, Some(boat), _)) => sailing(view, &chart, me, boat, device),
            Some((me, _, Some(walker))) => walking(view, &chart, me, walker),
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

        let is_down = me.and_then(|me| view.get::<Health>(me)).is_some_and(|it| !it.is_alive());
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
                + if me.is_some_and(|me| is_safe(view, view.seed(), me)) {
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
    let is_moored = moored_at(chart.terrain(), boat).is_some();
    let can_load = is_moored && view.get::<Cargo>(me).is_some_and(|cargo| cargo.0.is_empty());
    let ashore = landing(chart, boat).map(|_| (Action::BOARD, "Ashore", "Step ashore"));
    let load = can_load.then_some((Action::LOAD, "Load", "Load cargo"));
    let dock = (is_moored && device == Device::Touch).then_some((Action::DOCK, "Dock", ""));
    Activity {
        status: speed(boat.velocity.length()),
        movement: "Sail",
        actions: vec![
            (if device == Device::Keyboard { Action::JUMP } else { Action::USE }, "Fire"),
            (Action::HOME, "Home"),
        ],
        context_actions: [load, ashore, dock].into_iter().flatten().collect(),
        warning: None,
    }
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
