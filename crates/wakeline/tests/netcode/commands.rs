//! Commands are stamped with a tick, applied exactly once, and predicted.

use wakeline::{Interact, PlayerId, Rules, Simulation, Wire, sim::Link};

use crate::game::*;

#[derive(Wire)]
struct Stow(u8);

/// It logs each command with the tick in which it was applied.
fn stow(world: &mut Interact<Controls>, player: PlayerId, Stow(item): Stow) -> Option<()> {
    let (actor, tick) = (world.actor_of(player)?, world.tick());
    let Cargo(mut log) = world.remove(actor).unwrap_or(Cargo(Vec::new()));
    log.extend([item, tick as u8]);
    world.insert(actor, Cargo(log));
    Some(())
}

fn stowing() -> Rules<Controls> {
    rules().command(stow)
}

fn shown(table: &mut Table) -> Vec<u8> {
    let view = table.session.client_mut(0).view();
    view.get::<Cargo>(view.me().unwrap()).map(|cargo| cargo.0.clone()).unwrap_or_default()
}

fn applied(table: &mut Table) -> Vec<u8> {
    let actor = table.actor(0);
    table.world().get::<Cargo>(actor).map(|cargo| cargo.0.clone()).unwrap_or_default()
}

#[test]
fn a_command_shows_in_the_next_frame_and_the_server_applies_it_in_that_very_tick() {
    let mut table = Table::new(stowing(), Link::new(ms(300)), 1, 1);
    table.session.client_mut(0).command(&Stow(7)).unwrap();
    table.tick();
    let predicted = shown(&mut table);
    assert!(predicted.starts_with(&[7]) && applied(&mut table).is_empty());
    table.run_each(ms(1000), |table| assert_eq!(shown(table), predicted));
    assert_eq!(applied(&mut table), predicted);
    assert_eq!(table.session.client(0).stats().mispredictions, 0);
}

#[test]
fn each_is_applied_and_shown_once_and_in_order_through_loss_and_an_outage() {
    let link = Link::new(ms(300)).with_jitter(ms(150)).with_loss(0.25).with_duplicates(0.3);
    let (mut table, mut given) = (Table::new(stowing(), link, 1, 1), 0);
    let items = |log: Vec<u8>| log.into_iter().step_by(2).collect::<Vec<_>>();
    table.run(ms(2000));
    for (link, milliseconds, chance) in
        [(link, 8000, 0.2), (link.with_loss(1.0), 10_000, 0.1), (link, 15_000, 0.0)]
    {
        table.session.set_link(0, link);
        table.run_each(ms(milliseconds), |table| {
            let shown = items(shown(table));
            assert!(shown.iter().copied().eq(0..shown.len() as u8), "{shown:?}");
            if table.random.chance(chance) {
                table.session.client_mut(0).command(&Stow(given)).unwrap();
                given += 1;
            }
        });
    }
    assert!(given > 100 && items(applied(&mut table)).into_iter().eq(0..given));
    assert_eq!(shown(&mut table), applied(&mut table));
    table.assert_exact();
}

#[test]
fn a_simulation_takes_commands_without_a_network() {
    let mut game = Simulation::new(stowing(), 0).unwrap();
    let player = game.join("Ada");
    game.command(player, &Stow(3)).unwrap();
    (0..2).for_each(|_| game.tick());
    assert_eq!(game.world().get(game.world().actor_of(player).unwrap()), Some(&Cargo(vec![3, 1])));
}
