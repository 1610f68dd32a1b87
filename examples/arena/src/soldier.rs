//! What a player controls. All of it is one step, so running, jumping and reloading cost no corrections.

use wakeline::{
    Input, Step, Stick, Wire,
    input::{Aim, Buttons, CoarseAim, Private},
    math,
};
use wakeline_rapier::{Character, Gait, Ray};

use crate::weapons::Sign;

pub const GAIT: Gait = Gait::HUMAN;
pub const FULL_HEALTH: u8 = 100;
/// In ticks.
pub const RIFLE_RELOAD: u8 = 16;
pub const ROCKET_RELOAD: u8 = 180;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Button: u8 { const JUMP = 1; const RIFLE = 2; const ROCKET = 4; }
}

#[derive(Wire, Input, Clone, Default)]
pub struct Controls {
    /// Right and forward.
    pub stick: Stick,
    /// Enough to walk and to be drawn by.
    pub aim: CoarseAim<10>,
    pub buttons: Buttons<Button>,
    /// The exact line of a shot, in the drawn frame of its press. Only the server gets it.
    pub sight: Private<Ray>,
}

#[derive(Wire, Clone, Copy, Debug, PartialEq)]
pub enum Team {
    Red,
    Blue,
}

#[derive(Wire, Clone, Debug)]
pub struct Soldier {
    #[wire(position)]
    pub body: Character,
    #[wire(angle = 10)]
    pub yaw: f32,
    pub team: Team,
    /// Its line in the score, which everyone gets. An actor's id there would give away what is hidden.
    pub number: u8,
    #[wire(range = 0..=100)]
    pub health: u8,
    /// It changes at each respawn, which is then drawn as a jump.
    #[wire(bits = 2)]
    pub lives: u8,
    #[wire(range = 0..=16)]
    pub rifle_reload: u8,
    pub rocket_reload: u8,
}

impl Soldier {
    pub fn is_alive(&self) -> bool {
        self.health > 0
    }
}

pub fn step(me: &mut Soldier, step: &Step<Controls>) {
    let controls = if me.is_alive() { step.input() } else { &Controls::default() };
    let (aim, pressed): (Aim, _) = (controls.aim.get(), controls.buttons.pressed());
    let ([right, forward], [cos, sin]) = (controls.stick.direction(), math::direction(aim.yaw()));
    let wish = [forward * cos + right * sin, forward * sin - right * cos];
    me.body.walk(step.fixed(), &GAIT, wish, pressed.contains(Button::JUMP), step.dt());
    me.yaw = if me.is_alive() { aim.yaw() } else { me.yaw };

    // A reload that is full says to Interact that the weapon has fired in this tick.
    me.rifle_reload = me.rifle_reload.saturating_sub(1);
    me.rocket_reload = me.rocket_reload.saturating_sub(1);
    if pressed.contains(Button::RIFLE) && me.rifle_reload == 0 {
        me.rifle_reload = RIFLE_RELOAD;
        step.effect(&Sign::Shot { by: me.number, line: Ray { from: GAIT.eye(me.body.at), aim } });
    }
    if pressed.contains(Button::ROCKET) && me.rocket_reload == 0 {
        me.rocket_reload = ROCKET_RELOAD;
    }
}
