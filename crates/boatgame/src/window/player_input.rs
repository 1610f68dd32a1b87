//! Turns the player's intent into the controls of whatever they are: a boat, a hand, a walker or a free camera.

use boatgame_rules::{
    Boat, Button, Cannon, Cargo, Controls, Hand, Request, Spot, Terrain, Walker, next_stop,
    spawn_point,
};
use eframe::egui::{InputState, Key};
use glam::{Vec2, Vec3};
use wakeline::{
    ActorId, Client, Point,
    input::{Aim, AimTracker},
    math,
};

use super::{
    camera::{Camera, Pose},
    devices::{Action, Intent},
};

/// Metres a second, and how many times that with Shift.
const FLYING_SPEED: f32 = 20.0;
const HURRY: f32 = 5.0;
/// The sea is drawn only from above.
const FLYING_HEIGHTS: [f32; 2] = [0.5, 200.0];
/// The server hears where the camera is once it has moved this many metres.
const VIEWPOINT_STEP: f32 = 8.0;
/// A cannon's aim is sent for this many seconds after its trigger, so that the tick which fires has it.
const AIM_LINGER: f64 = 0.15;

/// While a boat is under way and nobody turns the view, it swings back ahead at this rate a second.
const RETURN_RATE: f32 = 0.8;
const RETURN_DELAY: f64 = 2.5;
const BUTTONS: [(Action, Button); 7] = [
    (Action::JUMP, Button::JUMP),
    (Action::CROUCH, Button::CROUCH),
    (Action::BOARD, Button::BOARD),
    (Action::SWAP, Button::SWAP),
    (Action::LOAD, Button::LOAD),
    (Action::USE, Button::LEFT_TRIGGER),
    (Action::BUILD, Button::RIGHT_TRIGGER),
];

#[derive(Default)]
pub struct PlayerInput {
    /// Whether the player has become a walker or a hand in this frame.
    pub has_landed: bool,
    /// Set it to go back to a dock. No key does that by itself, because it can cost the cargo.
    pub goes_home: bool,
    /// A walker's, a hand's or the free camera's view. In a boat, the turn away from looking ahead.
    pub look: AimTracker,
    /// Where the free camera is, while nothing is controlled.
    pub flying: Option<Spot>,
    controls: Controls,
    /// With whether it is a hand.
    controlled: Option<(ActorId, bool)>,
    reported: Option<Point>,
    aims_until: f64,
    last_turned: f64,
}

impl PlayerInput {
    /// Call it once a frame.
    pub fn read(
        &mut self,
        intent: &Intent,
        input: &InputState,
        client: &mut Client<Controls>,
        camera: &Camera,
    ) -> Controls {
        let view = client.confirmed();
        let (boat, walker) =
            view.me().map_or((None, None), |me| (view.get::<Boat>(me), view.get::<Walker>(me)));
        let hand = view.me().and_then(|me| view.get::<Hand>(me));
        let gaze = walker
            .map(|it| Aim::new(it.yaw, it.pitch))
            .or(hand.map(|it| Aim::new(it.yaw, it.pitch)));
        let now = view.me().map(|me| (me, hand.is_some()));
        let is_new = self.controlled != now;
        self.controlled = now;
        self.has_landed = is_new && gaze.is_some();
        if is_new {
            self.flying = None;
            self.reported = None;
        }
        // With nothing to look by no aim is sent, so that the inspector can set it.
        if is_new || (gaze.is_some() && !intent.looks) {
            self.look = AimTracker::new(gaze.unwrap_or_default());
        }
        if view.player().is_some() && view.me().is_none() && self.flying.is_none() {
            self.take_off(
                camera.pose().unwrap_or_else(|| over_the_harbour(&Terrain::of(&view, view.seed()))),
            );
        }

        self.controls.stick = intent.stick;
        self.turn(intent, boat, input);
        self.press(intent, boat.is_some() || now.is_some_and(|it| it.1));
        let aim = match boat {
            Some(boat) => self.cannon_aim(boat, input.time),
            None => intent.looks.then(|| self.look.aim()),
        };
        self.controls.aim_at(aim);
        if self.flying.is_none() {
            return self.controls;
        }
        self.fly(client, intent, input);
        Controls::default()
    }

    fn turn(&mut self, intent: &Intent, boat: Option<&Boat>, input: &InputState) {
        self.look.turn(intent.turn.x, intent.turn.y);
        if intent.turn.length() > 0.0 || intent.down.contains(Action::USE) {
            self.last_turned = input.time;
        } else if boat.is_some_and(|boat| boat.velocity.length() > 4.0)
            && input.time > self.last_turned + RETURN_DELAY
        {
            let [yaw, pitch] =
                self.look.angles().map(|angle| -angle * (RETURN_RATE * input.unstable_dt).min(1.0));
            self.look.turn(yaw, pitch);
        }
    }

    fn press(&mut self, intent: &Intent, is_sailing: bool) {
        let buttons = |mut actions: Action| -> Button {
            // A pad's button for jumping works the dock's list in a boat, and a key's fires.
            if is_sailing && actions.contains(Action::JUMP) {
                actions = (actions - Action::JUMP)
                    | if actions.contains(Action::CHOOSE) { Action::empty() } else { Action::USE };
            }
            BUTTONS
                .into_iter()
                .filter(|(action, _)| actions.contains(*action))
                .map(|(_, button)| button)
                .collect()
        };
        self.controls.buttons.update(buttons(intent.down));
        self.controls.buttons.tap(buttons(intent.pressed));
        if std::mem::take(&mut self.goes_home) {
            self.controls.buttons.tap(Button::RESCUE);
        }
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
        self.flying = Some(eye);
        self.look = AimTracker::new(aim);
    }

    fn fly(&mut self, client: &mut Client<Controls>, intent: &Intent, input: &InputState) {
        let Some(eye) = &mut self.flying else { return };
        let [right, ahead] = self.controls.stick.direction();
        let forward = Vec3::from(self.look.aim().direction());
        let rise = f32::from(self.controls.holds(Button::JUMP))
            - f32::from(self.controls.holds(Button::CROUCH));
        let way =
            forward * ahead + forward.cross(Vec3::Z).normalize_or_zero() * right + Vec3::Z * rise;
        *eye += way
            * FLYING_SPEED
            * if intent.hurries { HURRY } else { 1.0 }
            * input.unstable_dt.min(0.5);
        eye.z = eye.z.clamp(FLYING_HEIGHTS[0], FLYING_HEIGHTS[1]);
        let has_moved = self.reported.is_none_or(|it| it.distance(eye.point) > VIEWPOINT_STEP);
        if has_moved && client.send(&Request::LookFrom(eye.point)).is_ok() {
            self.reported = Some(eye.point);
        }
        if intent.pressed.contains(Action::BOARD)
            || (input.key_pressed(Key::Enter) && intent.takes_keys)
        {
            // If the outbox is full, the player presses again.
            _ = client.send(&Request::Sail);
        }
    }
}

fn over_the_harbour(terrain: &Terrain) -> Pose {
    let at = spawn_point(terrain, Point::ORIGIN);
    let island = next_stop(terrain, Point::ORIGIN, &Cargo::default());
    let toward = Vec2::from(island.mooring() - at).normalize_or(Vec2::X);
    Pose { eye: Spot::new(at, 14.0), forward: toward.extend(-0.15).normalize() }
}
