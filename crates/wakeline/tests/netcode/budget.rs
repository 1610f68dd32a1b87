//! A client's byte budget: its farthest cells go first, and a crowd drops to snapshots.

use wakeline::{ActorId, Point, Referee, Rules, ServerConfig, sim::Link};

use crate::{exactness::meddle, game::*, secrets::with_secrets};

const BUDGET: usize = 12_000;
/// A driven puck goes round a circle at this many metres a tick.
const STRIDE: f32 = 0.1;

#[derive(Clone)]
struct Driven;

fn drive(world: &mut Referee<Controls>) {
    let way = wakeline::math::direction(world.tick() as f32 / 30.0).map(|axis| axis * STRIDE);
    world.query_mut::<(&mut Puck, &Driven)>().for_each(|(_, (puck, _))| puck.at += way);
}

fn table(rules: Rules<Controls>, link: Link, players: usize, seed: u64) -> Table {
    let config = ServerConfig::default().with_bytes_per_second(BUDGET).with_seed(seed);
    Table::with_config(rules.server_only::<Driven>().referee(drive), link, players, config)
}

/// Pucks that are corrected at every tick, too far apart to touch.
fn crowd(table: &mut Table, corner: Point, count: usize) -> Vec<ActorId> {
    let spawn = |index: usize| {
        let actor = table.world().spawn(Puck {
            at: corner + [(index % 12) as f32 * 3.0, (index / 12) as f32 * 3.0],
            shots: 0,
        });
        table.world().insert(actor, Driven);
        actor
    };
    (0..count).map(spawn).collect()
}

fn bytes_a_second(table: &mut Table, mut each: impl FnMut(&mut Table)) -> usize {
    let before = table.session.client(0).stats().bytes_down;
    table.run_each(ms(5000), &mut each);
    (table.session.client(0).stats().bytes_down - before) as usize / 5
}

#[test]
fn over_budget_the_farthest_cells_go_first_and_come_back_when_it_is_calm() {
    let mut table = table(rules().grid(64.0, 1), clean_link(), 1, 1);
    table.puck(0).at = Point::new(50.0, 50.0);
    let cells = (-1..=1).flat_map(|x| {
        (-1..=1).map(move |y| Point::new(f64::from(x) * 64.0 + 10.0, f64::from(y) * 64.0 + 10.0))
    });
    let crowds: Vec<_> = cells.map(|corner| crowd(&mut table, corner, 6)).collect();
    table.run(ms(3000));
    let bytes = bytes_a_second(&mut table, |_| {});
    let seen: Vec<_> = crowds.iter().map(|crowd| table.seen_by(0, crowd[0]).is_some()).collect();
    assert!((BUDGET / 3..BUDGET).contains(&bytes), "{bytes} B/s");
    assert!(seen[4] && seen[5] && seen[7] && !seen[0] && !seen[1], "{seen:?}");
    assert_eq!(table.session.server().stats().loose_actors, 0);

    crowds.concat().into_iter().for_each(|actor| _ = table.world().remove::<Driven>(actor));
    table.run(ms(4000));
    assert_eq!(table.session.client(0).confirmed().len(), 9 * 6 + 1);
    table.assert_exact();
}

#[test]
fn a_crowd_drops_to_smooth_snapshots_while_the_controlled_actor_stays_exact() {
    for rules in [rules(), rules().grid(64.0, 1)] {
        let mut table = table(rules, clean_link(), 1, 1);
        let (pucks, me) = (crowd(&mut table, Point::new(10.0, 10.0), 120), table.actor(0));
        let rock = table.world().spawn(Rock(Point::new(1.0, 1.0)));
        table.world().insert(me, Driven);
        table.run_each(ms(3000), |table| _ = table.drawn(0));

        let (watched, mut path) = (table.seen_by(0, pucks[50]).unwrap(), Vec::new());
        let (compared, seen_rock) =
            (table.session.audit().states_compared, table.seen_by(0, rock).unwrap());
        let bytes = bytes_a_second(&mut table, |table| {
            let client = table.session.client_mut(0);
            path.push(client.view().get::<Puck>(watched).unwrap().at);
            assert!(
                client.is_exact(client.confirmed().me().unwrap())
                    && client.is_exact(seen_rock)
                    && !client.is_exact(watched)
            );
        });
        assert!(bytes < BUDGET / 2, "{bytes} B/s");
        assert!(table.session.audit().states_compared - compared >= 3 * 295);
        let steps: Vec<f32> = path.windows(2).map(|pair| pair[0].distance(pair[1])).collect();
        assert!(steps.iter().all(|step| (0.5 * STRIDE..1.3 * STRIDE).contains(step)), "{steps:?}");

        pucks.iter().for_each(|&actor| _ = table.world().remove::<Driven>(actor));
        let mut last = path[path.len() - 1];
        table.run_each(ms(3000), |table| {
            let at = table.session.client_mut(0).view().get::<Puck>(watched).unwrap().at;
            assert!(std::mem::replace(&mut last, at).distance(at) < 3.0 * STRIDE);
        });
        assert!(
            table.session.client(0).is_exact(watched)
                && table.session.server().stats().loose_actors == 0
        );
        assert_eq!(last, table.world().get::<Puck>(pucks[50]).unwrap().at);
        table.assert_exact();
    }
}

#[test]
fn what_is_exact_stays_so_as_crowds_come_and_go_amid_edits_joins_and_changes_of_control() {
    for seed in 0..6 {
        let rules = with_secrets(rules().grid(24.0, 1))
            .referee(|world| world.random().chance(0.3).then(|| meddle(world)));
        let mut table = table(rules, bad_link(), 3, seed);
        let (pucks, mut most_loose) = (crowd(&mut table, Point::new(-12.0, -12.0), 96), 0);
        for round in 0..8 {
            for &puck in &pucks {
                _ = if round % 2 == 0 {
                    table.world().insert(puck, Driven)
                } else {
                    table.world().remove(puck)
                };
            }
            (round % 3 == 0).then(|| table.join());
            table.run_each(ms(2500), |table| {
                table.wander();
                table.session.client_mut(0).view();
                most_loose = most_loose.max(table.session.server().stats().loose_actors);
            });
        }
        assert!(
            most_loose > 20 && table.session.client(0).stats().checksums_verified > 5,
            "with seed {seed}"
        );
        table.assert_exact();
    }
}
