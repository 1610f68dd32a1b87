//! Draws the menus in front of the game, and reports what the player chose. The mouse, touches, the arrow keys and a
//! gamepad all work them.

mod ended;
mod identity;
mod invite;
mod options;
#[cfg(test)]
mod tests;

use boatgame_rules::Controls;
use eframe::egui::{self, Align2, Button, Key, Response, TextEdit, Ui, vec2};
use ended::Ending;
use wakeline_net::Game;

use super::{
    IN_BROWSER, Launch, Settings,
    devices::Action,
    palette::{CORAL, CREAM, GOLD, MIST, NAVY, ink},
    settings::Quality,
    widgets::{MARGIN, Settling, hint, is_narrow, limited_field, text},
};

const WIDTH: f32 = 320.0;
const MAX_NAME_BYTES: usize = 32;
const MAX_INVITE_CHARACTERS: usize = 400;

#[derive(Clone, PartialEq)]
pub enum Menu {
    Start,
    Join,
    Hosting,
    Pause,
    /// Asks before going back to a dock with so many contracts aboard.
    Home {
        cargo: usize,
    },
    Settings {
        is_from_start: bool,
    },
    Identity {
        is_from_start: bool,
    },
    Ended {
        launch: Launch,
        ending: Ending,
    },
}

impl Menu {
    pub fn ended(launch: Launch, error: &wakeline_net::Error) -> Self {
        Self::Ended { launch, ending: Ending::of(error) }
    }

    pub fn failed(launch: Launch, error: &anyhow::Error) -> Self {
        Self::Ended {
            launch,
            ending: error.downcast_ref().map_or_else(|| Ending::other(error), Ending::of),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Choice {
    Resume,
    Launch(Launch),
    StartScreen,
    /// To go back to a dock, after a question if that costs cargo.
    AskHome,
    GoHome,
    Inspect,
    ExportIdentity,
    ImportIdentity(String),
    Reload,
    Quit,
}

pub struct MenuContext<'a> {
    pub game: Option<&'a Game<Controls>>,
    pub is_joining: bool,
    pub usual_quality: Quality,
    pub trouble: Option<&'a str>,
    pub is_offline: bool,
    /// Whether the game is trying to join its server again.
    pub is_waiting: bool,
    /// Whether the key that moves ahead has just been pressed.
    pub sets_off: bool,
}

#[derive(Default)]
pub struct Menus {
    current: Option<Menu>,
    invite: String,
    password: String,
    /// The action whose key is being chosen.
    rebinding: Option<Action>,
    identity: identity::Screen,
    /// The wait since the menu was opened.
    settling: Settling,
}

impl Menus {
    pub fn current(&self) -> Option<&Menu> {
        self.current.as_ref()
    }

    pub fn open(&mut self, menu: Option<Menu>) {
        self.current = menu;
        self.rebinding = None;
        self.identity = identity::Screen::default();
        self.settling = Settling::default();
    }

    /// What has come of exporting or importing an identity.
    pub fn answer(&mut self, answer: String) {
        self.identity.answer = answer;
    }

    pub fn is_before_play(&self) -> bool {
        matches!(
            self.current,
            Some(
                Menu::Start
                    | Menu::Join
                    | Menu::Settings { is_from_start: true }
                    | Menu::Identity { is_from_start: true }
            )
        )
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        context: &MenuContext,
        settings: &mut Settings,
        name: &mut String,
    ) -> Option<Choice> {
        let screen = ui.ctx().content_rect();
        let before = self.current.clone();
        let is_aside = self.is_before_play() && !is_narrow(ui);
        let (anchor, offset) = if is_aside {
            (Align2::LEFT_CENTER, vec2(56.0, 0.0))
        } else {
            (Align2::CENTER_CENTER, egui::Vec2::ZERO)
        };
        let area = egui::Area::new(egui::Id::unique("menu"))
            .anchor(anchor, offset)
            .default_size(screen.size())
            .fade_in(false);
        let frame = egui::Frame::new()
            .fill(ink(NAVY).gamma_multiply(0.92))
            .corner_radius(16)
            .inner_margin(20);
        let contents = |ui: &mut Ui| {
            ui.set_width(WIDTH.min(screen.width() - 40.0 - 2.0 * MARGIN));
            ui.spacing_mut().item_spacing.y = 8.0;
            let tallest = screen.height() - 40.0 - 2.0 * MARGIN;
            let list =
                egui::ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest);
            list.show(ui, |ui| self.contents(ui, context, settings, name)).inner
        };
        let choice = area.show(ui.ctx(), |ui| frame.show(ui, contents).inner).inner;
        if choice.is_some() || self.current != before {
            self.password.clear();
            ui.ctx().memory_mut(|memory| memory.stop_text_input());
        }
        choice
    }

    fn contents(
        &mut self,
        ui: &mut Ui,
        context: &MenuContext,
        settings: &mut Settings,
        name: &mut String,
    ) -> Option<Choice> {
        let goes_back =
            self.rebinding.is_none() && ui.input(|input| input.key_pressed(Key::Escape));
        self.settling = self.settling.after_frame(ui);
        let is_settled = self.settling.is_over();
        match self.current.clone() {
            _ if context.is_joining && !self.is_before_play() => {
                ui.heading("Joining...");
                (first(button(ui, "Cancel")) || goes_back).then_some(if IN_BROWSER {
                    Choice::Launch(Launch::Alone)
                } else {
                    Choice::StartScreen
                })
            }
            None => None,
            Some(Menu::Start) => self.start(ui, context, name),
            Some(Menu::Join) => self.join(ui, goes_back),
            Some(Menu::Hosting) => {
                ui.heading("You are hosting");
                if let Some(game) = context.game {
                    invite::show(ui, game);
                }
                (first(button(ui, "Set sail")) || goes_back).then_some(Choice::Resume)
            }
            Some(Menu::Pause) => {
                self.pause(ui, context, name).or(goes_back.then_some(Choice::Resume))
            }
            Some(Menu::Home { cargo }) => {
                ui.heading("Back to a dock?");
                let what = if cargo == 1 {
                    "Your cargo".into()
                } else {
                    format!("All {cargo} of your cargoes")
                };
                ui.label(format!("{what} will be left afloat by your boat, for anyone to take."));
                let stays = first(button(ui, "Stay here")) || goes_back;
                let leaves = ui
                    .add_enabled_ui(is_settled, |ui| button(ui, "Leave the cargo, and go"))
                    .inner
                    .clicked();
                chosen([(stays, Choice::Resume), (leaves, Choice::GoHome)])
            }
            Some(Menu::Identity { is_from_start }) => {
                ui.heading("Your identity");
                if first(button(ui, "Back")) || goes_back {
                    self.open(Some(Menu::Settings { is_from_start }));
                }
                self.identity.show(ui)
            }
            Some(Menu::Settings { is_from_start }) => {
                ui.heading("Settings");
                if first(button(ui, "Back")) || goes_back {
                    self.open(Some(if is_from_start { Menu::Start } else { Menu::Pause }));
                }
                options::show(ui, settings, context);
                if button(ui, "Move to another device").clicked() {
                    self.open(Some(Menu::Identity { is_from_start }));
                }
                ui.separator();
                options::show_keys(ui, settings, &mut self.rebinding);
                None
            }
            Some(Menu::Ended { launch, ending }) => {
                ending.show(ui, launch, &mut self.password, context.is_waiting)
            }
        }
    }

    fn start(&mut self, ui: &mut Ui, context: &MenuContext, name: &mut String) -> Option<Choice> {
        ui.label(text("Boat Game", 52.0, CREAM));
        ui.label(text("Load cargo. Find the island. Get paid.", 16.0, MIST));
        ui.add_space(6.0);
        let sets_off = context.sets_off && !ui.ctx().text_edit_focused();
        let play = Button::new(text("Play", 22.0, CREAM)).fill(ink(CORAL));
        let plays = first(ui.add_sized([ui.available_width(), 50.0], play)) || sets_off;
        let hosts = button(ui, "Host a game").clicked();
        for (label, menu) in
            [("Join a game", Menu::Join), ("Settings", Menu::Settings { is_from_start: true })]
        {
            if button(ui, label).clicked() {
                self.open(Some(menu));
            }
        }
        let quits = button(ui, "Quit").clicked();
        name_field(ui, "Your name", name);
        hint(ui, "On a server, each name has a boat of its own.");
        chosen([
            (plays, Choice::Resume),
            (hosts, Choice::Launch(Launch::Host)),
            (quits, Choice::Quit),
        ])
    }

    fn join(&mut self, ui: &mut Ui, goes_back: bool) -> Option<Choice> {
        ui.heading("Join a game");
        let label = ui.label("Paste the invite that the host sent you.");
        let field = TextEdit::singleline(&mut self.invite)
            .hint_text("host:port/key")
            .char_limit(MAX_INVITE_CHARACTERS);
        let field = ui.add(field.desired_width(f32::INFINITY).margin(8)).labelled_by(label.id);
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if !field.lost_focus() {
            first(field);
        }
        // People paste the whole line that a server prints.
        let invite = self.invite.split_whitespace().last().unwrap_or_default().to_owned();
        let joins = (button(ui, "Join").clicked() || is_entered) && !invite.is_empty();
        if button(ui, "Back").clicked() || goes_back {
            self.open(Some(Menu::Start));
        }
        joins.then_some(Choice::Launch(Launch::join(&invite)))
    }

    fn pause(&mut self, ui: &mut Ui, context: &MenuContext, name: &mut String) -> Option<Choice> {
        ui.heading("Boat Game");
        hint(ui, "The sea does not wait: the game goes on.");
        let resumes = first(button(ui, "Resume"));
        if button(ui, "Settings").clicked() {
            self.open(Some(Menu::Settings { is_from_start: false }));
        }
        let [homes, inspects] = ui.columns_const(|[left, right]| {
            [button(left, "Back to a dock").clicked(), button(right, "Inspector").clicked()]
        });
        let joins = IN_BROWSER && context.is_offline && button(ui, "Join the server").clicked();
        let is_hosting = context.game.is_some_and(invite::is_hosting);
        if is_hosting && button(ui, "Invite others").clicked() {
            self.open(Some(Menu::Hosting));
        }
        let leaves = !IN_BROWSER
            && button(ui, if is_hosting { "Stop hosting" } else { "Start screen" }).clicked();
        let quits = !IN_BROWSER && button(ui, "Quit").clicked();
        if !is_hosting {
            name_field(ui, "Change your name, and keep your boat", name);
        }
        chosen([
            (resumes, Choice::Resume),
            (homes, Choice::AskHome),
            (inspects, Choice::Inspect),
            (joins, Choice::Launch(Launch::join(""))),
            (leaves, Choice::StartScreen),
            (quits, Choice::Quit),
        ])
    }
}

fn button(ui: &mut Ui, label: &str) -> Response {
    shown_when_focused(
        ui.add_sized([ui.available_width(), 38.0], Button::new(text(label, 17.0, CREAM))),
    )
}

fn shown_when_focused(response: Response) -> Response {
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response
}

/// Gives a widget the focus if nothing has it, and says whether it was clicked.
fn first(response: Response) -> bool {
    if response.ctx.memory(|memory| memory.focused().is_none()) {
        response.request_focus();
    }
    response.clicked()
}

fn chosen<const N: usize>(all: [(bool, Choice); N]) -> Option<Choice> {
    all.into_iter().find_map(|(is_chosen, choice)| is_chosen.then_some(choice))
}

fn name_field(ui: &mut Ui, label: &str, name: &mut String) {
    let label = ui.label(text(label, 15.0, GOLD));
    let field = limited_field(ui, name, MAX_NAME_BYTES, Some("Sailor"));
    field.labelled_by(label.id);
}
