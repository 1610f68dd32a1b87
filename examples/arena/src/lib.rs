//! The rules of a shooter for two teams. Read them in this order: `soldier`, `weapons`, `rounds`, `senses`, `bots`.

#![allow(missing_docs, reason = "it is a game, and no library")]

mod bots;
pub mod level;
pub mod rounds;
pub mod senses;
pub mod soldier;
pub mod weapons;

use soldier::{Controls, Soldier};
use wakeline::Rules;

/// Bots make up each team's numbers to `team_size`.
pub fn rules(team_size: usize) -> Rules<Controls> {
    rules_without_hiding(team_size).hidden::<Soldier>(senses::sees)
}

/// What a wall hack would need.
pub fn rules_without_hiding(team_size: usize) -> Rules<Controls> {
    Rules::new("arena", 1)
        .fixed(level::level())
        .component(soldier::step)
        .shown_late::<Soldier>()
        .teleport_when(|before: &Soldier, after| before.lives != after.lives)
        .component(weapons::fly)
        .global::<rounds::Score>()
        .saved_server_only::<bots::Bot>()
        .message::<weapons::Sign>()
        .message::<rounds::Death>()
        .unreliable_message::<senses::Noise>()
        .interact(weapons::interact)
        .on_join(rounds::join)
        .on_leave(rounds::leave)
        .referee(move |world| bots::make_up_numbers(world, team_size))
        .referee(bots::think)
        .referee(rounds::referee)
        .referee(senses::hear)
}
