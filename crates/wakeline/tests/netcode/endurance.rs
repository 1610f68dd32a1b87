//! Memory stays flat, however long a game goes on.

use wakeline::{Client, Rules, sim::Link};

use crate::{game::*, range::*, secrets::*};

const PERIODS: u64 = 24;
const PLAYERS: usize = 3;

fn afflict(table: &mut Table, rules: &Rules<Controls>) {
    let client = table.random.below(PLAYERS as u32) as usize;
    let (choice, milliseconds) = (table.random.below(3000), u64::from(table.random.below(500)));
    let session = &mut table.session;
    match choice {
        0 => {
            session.set_link(client, Link::new(ms(milliseconds)).with_jitter(ms(50)).with_loss(0.2))
        }
        1 | 2 => session.set_link(client, clean_link()),
        3 => session.freeze(client, ms(10 * milliseconds)),
        4 => session.change_address(client),
        // A new player takes the seat, and the old one times out.
        5 if milliseconds < 100 => {
            session.change_address(client);
            *session.client_mut(client) = Client::new(rules.clone(), "").unwrap();
            session.client_mut(client).set_key(key_of(table.random.bits() as usize));
        }
        6..30 => _ = session.client_mut(client).send(&Cargo(vec![0; 4 * milliseconds as usize])),
        30..60 => _ = session.client_mut(client).command(&Load(1)),
        60..200 => table.inputs[client].buttons.tap(Button::FIRE),
        _ => {}
    }
}

/// `.ci/full` sets `ENDURANCE_MINUTES` to a whole day.
#[test]
fn memory_is_no_higher_at_the_end_of_a_long_voyage_through_faults() {
    let minutes: u64 =
        std::env::var("ENDURANCE_MINUTES").map_or(24, |minutes| minutes.parse().unwrap());
    let rules = with_secrets(shooting_rules(true, 30))
        .on_message(|world, _, cargo: Cargo| world.send_to_all(&cargo))
        // An east wind keeps everyone moving into new cells.
        .on_start(|world| world.global_mut::<Wind>().0 = 4.0)
        .on_cell_wake(|world, cell| {
            let at = world.space().unwrap().centre(cell);
            world.spawn(Rock(at));
        })
        .on_cell_sleep(|world, cell| {
            let at = world.space().unwrap().centre(cell);
            world.near::<Rock>(at, 1.0).into_iter().for_each(|rock| _ = world.destroy(rock));
        });
    let (mut table, mut bytes, mut levels) = (None, 0, Vec::with_capacity(PERIODS as usize));
    for _ in 0..PERIODS {
        let period = allocation_counter::measure(|| {
            let table =
                table.get_or_insert_with(|| Table::new(rules.clone(), clean_link(), PLAYERS, 1));
            table.run_each(ms(minutes * 60_000 / PERIODS), |table| {
                afflict(table, &rules);
                table.wander();
                let client = table.session.client_mut(0);
                client.view();
                _ = (
                    client.take_messages::<Noise>(),
                    client.poll_actor_event(),
                    table.session.server_mut().poll_event(),
                );
                (0..PLAYERS).for_each(|client| {
                    _ = table.session.client_mut(client).take_messages::<Cargo>()
                });
            });
            (0..PLAYERS).for_each(|client| table.session.set_link(client, clean_link()));
            table.run(ms(6000));
            table.assert_exact();
        });
        bytes += period.bytes_current;
        levels.push(bytes / 1024);
    }
    println!("KiB after each period: {levels:?}");
    let (early, late) = levels.split_at(levels.len() / 3);
    assert!(*late.iter().max().unwrap() < early.iter().max().unwrap() * 5 / 4, "{levels:?}");
}
