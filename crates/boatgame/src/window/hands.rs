//! Turns keys and the mouse into the controls of whatever the player is: a boat, a walker or a free camera.

use boatgame_rules::{Boat, Button, Cannon, Controls, Request, Spot, Walker, roads};
use eframe::egui::{
    self, Context, CursorGrab, CursorIcon, Event, InputState, Key, PointerButton, ViewportCommand,
};
use glam::{Vec2, Vec3};
use wakeline::{
    ActorId, Client, Point, Stick,
    input::{Aim, AimTracker},
    math,
};

use super::camera::{Camera, Pose};

const RADIANS_PER_COUNT: f32 = 0.0025;
/// Metres a second, and how many times that with Shift.
const FLYING_SPEED: f32 = 20.0;
const HURRY: f32 = 5.0;
/// The sea is drawn only from above.
const FLYING_HEIGHTS: [f32; 2] = [0.5, 200.0];
/// The server hears where the camera is once it has moved this many metres.
const VIEWPOINT_STEP: f32 = 8.0;
/// A cannon's aim is sent for this many seconds after its trigger, so that the tick which fires has it.
const AIM_LINGER: f64 = 0.15;

const KEYS: [(Key, Button); 5] = [
    (Key::Space, Button::JUMP),
    (Key::C, Button::CROUCH),
    (Key::E, Button::BOARD),
    (Key::Q, Button::SWAP),
    (Key::H, Button::RESCUE),
];
const TRIGGERS: [(PointerButton, Button); 2] = [
    (PointerButton::Primary, Button::LEFT_TRIGGER),
    (PointerButton::Secondary, Button::RIGHT_TRIGGER),
];

#[derive(Default)]
pub struct Hands {
    pub has_mouse: bool,
    /// A walker's or the free camera's view. In a boat, the turn away from looking ahead.
    pub look: AimTracker,
    /// Where the free camera is, while nothing is controlled.
    pub flying: Option<Spot>,
    controls: Controls,
    controlled: Option<ActorId>,
    reported: Option<Point>,
    aims_until: f64,
}

impl Hands {
    /// Call it once a frame.
    pub fn read(
        &mut self,
        context: &Context,
        client: &mut Client<Controls>,
        camera: &Camera,
        is_inspecting: bool,
    ) -> Controls {
        let view = client.confirmed();
        let (boat, walker) =
            view.me().map_or((None, None), |me| (view.get::<Boat>(me), view.get::<Walker>(me)));
        if std::mem::replace(&mut self.controlled, view.me()) != view.me() {
            (self.flying, self.reported) = (None, None);
            self.look =
                AimTracker::new(walker.map_or(Aim::default(), |it| Aim::new(it.yaw, it.pitch)));
            if walker.is_some() && !is_inspecting {
                self.capture(context, true);
            }
        }
        if let Some(walker) = walker.filter(|_| !self.has_mouse) {
            // No aim is sent meanwhile, so that the inspector can set it.
            self.look = AimTracker::new(Aim::new(walker.yaw, walker.pitch));
        }
        if view.me().is_none() && self.flying.is_none() {
            self.take_off(camera.pose().unwrap_or_else(|| over_the_harbour(view.seed())));
        }

        let (input, is_typing) =
            (context.input(InputState::clone), context.egui_wants_keyboard_input());
        if input.key_pressed(Key::Escape)
            || (input.key_pressed(Key::F3) && !is_inspecting)
            || input.events.contains(&Event::WindowFocused(false))
        {
            self.capture(context, false);
        }
        // A tap that began and ended within one slow frame counts for that frame.
        let holds = |key: Key| !is_typing && (input.key_down(key) || input.key_pressed(key));
        let [left, right, back, ahead] = [
            [Key::A, Key::ArrowLeft],
            [Key::D, Key::ArrowRight],
            [Key::S, Key::ArrowDown],
            [Key::W, Key::ArrowUp],
        ]
        .map(|keys| keys.into_iter().any(holds));
        self.controls.stick = Stick::from_keys(left, right, back, ahead);
        self.turn(&input);
        self.press(&input, is_typing, boat.is_some());
        self.controls.aim = match boat {
            Some(boat) => self.cannon_aim(boat, input.time),
            None => self.has_mouse.then(|| self.look.aim()),
        };
        if self.flying.is_none() {
            return self.controls;
        }
        self.fly(client, &input, !is_typing && input.key_pressed(Key::Enter));
        Controls::default()
    }

    /// A click on the scene takes the mouse.
    pub fn offer_capture(&mut self, ui: &mut egui::Ui) {
        if ui.allocate_rect(ui.max_rect(), egui::Sense::CLICK).clicked() {
            self.capture(ui.ctx(), true);
        }
        if self.has_mouse {
            ui.ctx().set_cursor_icon(CursorIcon::None);
        }
    }

    fn capture(&mut self, context: &Context, has_mouse: bool) {
        // X11 cannot lock the pointer, and macOS cannot confine it.
        let held =
            if cfg!(target_os = "macos") { CursorGrab::Locked } else { CursorGrab::Confined };
        context.send_viewport_cmd(ViewportCommand::CursorGrab(if has_mouse {
            held
        } else {
            CursorGrab::None
        }));
        self.has_mouse = has_mouse;
    }

    fn turn(&mut self, input: &InputState) {
        if let Some(motion) = input.pointer.motion().filter(|_| self.has_mouse) {
            self.look.turn(-motion.x * RADIANS_PER_COUNT, -motion.y * RADIANS_PER_COUNT);
        }
    }

    fn press(&mut self, input: &InputState, is_typing: bool, is_sailing: bool) {
        let is_first_press = |key: Key| {
            input.events.iter().any(|event| matches!(event, Event::Key { key: it, pressed: true, repeat: false, .. } if *it == key))
        };
        let keys = KEYS.into_iter().filter(|_| !is_typing).map(|(key, button)| {
            let button =
                if is_sailing && button == Button::JUMP { Button::LEFT_TRIGGER } else { button };
            (button, input.key_down(key), is_first_press(key))
        });
        let triggers = TRIGGERS.into_iter().filter(|_| self.has_mouse);
        let triggers = triggers.map(|(it, button)| {
            (button, input.pointer.button_down(it), input.pointer.button_pressed(it))
        });
        let (mut down, mut tapped) = (Button::empty(), Button::empty());
        for (button, is_down, was_pressed) in keys.chain(triggers) {
            down |= if is_down { button } else { Button::empty() };
            tapped |= if was_pressed { button } else { Button::empty() };
        }
        self.controls.buttons.update(down);
        self.controls.buttons.tap(tapped);
    }

    fn cannon_aim(&mut self, boat: &Boat, time: f64) -> Option<Aim> {
        if self.controls.holds(Button::LEFT_TRIGGER) {
            self.aims_until = time + AIM_LINGER;
        }
        let [yaw, pitch] = self.look.angles();
        (time < self.aims_until && [yaw, pitch] != [0.0; 2])
            .then(|| Aim::new(boat.heading + yaw, (Cannon::ELEVATION + pitch).clamp(-0.1, 0.8)))
    }

    fn take_off(&mut self, Pose { eye, forward }: Pose) {
        let aim =
            Aim::new(math::atan2(forward.y, forward.x), math::asin(forward.z.clamp(-1.0, 1.0)));
        (self.flying, self.look) = (Some(eye), AimTracker::new(aim));
    }

    fn fly(&mut self, client: &mut Client<Controls>, input: &InputState, wants_a_boat: bool) {
        let Some(eye) = &mut self.flying else { return };
        let ([right, ahead], forward) =
            (self.controls.stick.direction(), Vec3::from(self.look.aim().direction()));
        let rise = f32::from(self.controls.holds(Button::JUMP))
            - f32::from(self.controls.holds(Button::CROUCH));
        let way =
            forward * ahead + forward.cross(Vec3::Z).normalize_or_zero() * right + Vec3::Z * rise;
        *eye += way
            * FLYING_SPEED
            * if input.modifiers.shift { HURRY } else { 1.0 }
            * input.unstable_dt.min(0.5);
        eye.z = eye.z.clamp(FLYING_HEIGHTS[0], FLYING_HEIGHTS[1]);
        let has_moved = self.reported.is_none_or(|it| it.distance(eye.point) > VIEWPOINT_STEP);
        if has_moved && client.send(&Request::LookFrom(eye.point)).is_ok() {
            self.reported = Some(eye.point);
        }
        if wants_a_boat {
            // If the outbox is full, the player presses again.
            _ = client.send(&Request::Sail);
        }
    }
}

fn over_the_harbour(seed: u64) -> Pose {
    let (at, island) = (
        roads(seed, Point::ORIGIN),
        boatgame_rules::Terrain::new(seed).nearest_island(Point::ORIGIN),
    );
    let toward = Vec2::from(island.centre() - at).normalize_or(Vec2::X);
    Pose { eye: Spot::new(at, 14.0), forward: toward.extend(-0.15).normalize() }
}
