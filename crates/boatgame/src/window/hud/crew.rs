//! Shows the player's crew and the captains whom they can invite, and asks them about an invitation or a race.

use boatgame_rules::{
    Boat, Captain, Crew, Logbook, Order, Racer, Standings, TICK_RATE, Tag, crew_of, open_race,
    own_boat, ship_of, vessel_of,
};
use eframe::egui::{Align2, Button, Sense, Ui, vec2};
use wakeline::{NetId, View, plain_text};

use super::rows::{Row, Rows};
use crate::window::{
    devices::{Device, Intent},
    palette::CREAM,
    settings::LIST_KEYS,
    widgets::{is_narrow, panel, players_text},
};

/// Something that one press says yes to.
pub struct Call {
    words: String,
    pub yes: Order,
    pub no: Option<Order>,
}

impl Call {
    pub fn of(view: &View) -> Option<Self> {
        let me = view.me().filter(|&me| view.get::<Racer>(me).is_none())?;
        if let Some(invitation) = &view.get::<Logbook>(own_boat(view, me)?)?.invitation {
            let words = format!("{} invites you aboard.", plain_text(&invitation.name, 32));
            return Some(Self { words, yes: Order::Accept, no: Some(Order::Decline) });
        }
        let (island, starts_at) = open_race(view, view.seed(), view.tick(), me)?;
        let seconds = (starts_at - view.tick()).div_ceil(TICK_RATE);
        let words = format!("A race starts at {} in {seconds} s.", island.name());
        Some(Self { words, yes: Order::Race, no: None })
    }

    /// `keys` are what to press for yes and for no, unless the screen is touched.
    pub fn show(&self, ui: &Ui, keys: Option<[String; 2]>, intent: &Intent) -> Option<Order> {
        let (anchor, shift) = match (is_narrow(ui), &keys) {
            (true, None) => (Align2::LEFT_BOTTOM, vec2(0.0, 160.0)),
            _ => (Align2::CENTER_BOTTOM, vec2(0.0, 120.0)),
        };
        let width = if is_narrow(ui) { 170.0 } else { 330.0 };
        panel(ui, "call", anchor, shift, |ui| {
            players_text(ui, &self.words, 17.0, CREAM, width);
            let [yes, no] =
                keys.map_or_else(Default::default, |it| it.map(|key| format!("[{key}] ")));
            let answers = [(yes + "Join", Some(self.yes)), (no + "No", self.no)];
            let buttons = |ui: &mut Ui| {
                let mut answer = None;
                for (label, order) in answers.into_iter().filter(|it| it.1.is_some()) {
                    let button = Button::new(label).sense(Sense::CLICK).min_size(vec2(80.0, 38.0));
                    if ui.add(button).clicked() && !intent.holds_pointer {
                        answer = order;
                    }
                }
                answer
            };
            ui.horizontal(buttons).inner
        })
    }
}

/// Whom it lists is settled when it opens, so that no row moves under a finger as boats sail by.
#[derive(Default)]
pub struct CrewPanel {
    pub rows: Rows<Order>,
    /// Each with their name, and whether they are a bot.
    captains: Vec<(NetId, String, bool)>,
    has_standings: bool,
}

impl CrewPanel {
    pub fn show(
        &mut self,
        ui: &Ui,
        view: &View,
        standings: &Standings,
        device: Device,
        intent: &Intent,
    ) -> Option<Order> {
        let own = own_boat(view, view.me()?)?;
        let vessel = vessel_of(view, own);
        if self.captains.is_empty() || (!self.has_standings && standings.total > 0) {
            self.has_standings = standings.total > 0;
            self.captains = captains(view, standings);
        }
        let name =
            |actor| view.get::<Captain>(actor).map_or(String::new(), |it| plain_text(&it.name, 32));
        let crew = crew_of(view, vessel);
        let mut choices = Vec::new();
        choices
            .extend(view.get::<Racer>(own).map(|_| (Order::Retire, "Give up the race".into(), "")));
        let note = if own == vessel {
            let hands = crew[1..].iter().filter_map(|&hand| Some((view.net_id(hand)?, name(hand))));
            choices.extend(
                hands.map(|(hand, name)| {
                    (Order::Dismiss(hand), format!("Dismiss {name}"), "aboard")
                }),
            );
            let strangers = self.captains.iter().filter(|(boat, ..)| {
                crew.len() <= Crew::MOST_HANDS
                    && view.resolve(*boat).is_none_or(|it| !crew.contains(&it))
            });
            choices.extend(strangers.map(|(boat, name, is_bot)| {
                (Order::Invite(*boat), format!("Invite {name}"), if *is_bot { "bot" } else { "" })
            }));
            "Up to three hands bail, fire and unload for you. A crew shares the pay, and can take freight.".into()
        } else {
            choices.push((Order::Leave, "Leave the crew".into(), ""));
            format!("You sail with {}.", name(vessel))
        };
        let row = |((choice, label, terms), key): ((Order, String, &str), _)| Row {
            key,
            choice,
            price: None,
            heading: None,
            label,
            terms: terms.into(),
            is_possible: true,
        };
        let keys = (0..).map(|index| LIST_KEYS.get(index).copied());
        let rows = Vec::from_iter(choices.into_iter().zip(keys).map(row));
        self.rows.show(ui, ["Crew", &note], &rows, device, intent)
    }
}

/// People before bots, and of each those in view first, from the nearest.
fn captains(view: &View, standings: &Standings) -> Vec<(NetId, String, bool)> {
    let here = view.me().and_then(|me| ship_of(view, own_boat(view, me)?)).map(|boat| boat.at);
    let mut near = Vec::from_iter(
        view.iter::<Boat>()
            .map(|(actor, boat)| (here.map_or(0.0, |it| it.distance(boat.at)), actor)),
    );
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    let near = near.into_iter().filter_map(|(_, actor)| {
        let is_bot = view.owner(actor).is_none() && !view.has_any(actor, Tag::PLAYER);
        Some((view.net_id(actor)?, &view.get::<Captain>(actor)?.name, is_bot))
    });
    let listed =
        standings.list.iter().filter_map(|it| Some((it.boat?, &it.name, it.player.is_none())));
    let mut all: Vec<(NetId, String, bool)> = Vec::new();
    for (boat, name, is_bot) in near.chain(listed) {
        if all.iter().all(|it| it.0 != boat) {
            all.push((boat, plain_text(name, 32), is_bot));
        }
    }
    all.sort_by_key(|it| it.2);
    all
}
