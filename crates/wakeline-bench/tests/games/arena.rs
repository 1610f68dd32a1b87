//! Two teams in a walled arena with no grid. Each knows only its own goal, and the first to reach theirs wins the round.

use std::collections::BTreeSet;

use wakeline::{Client, Group, Interact, PlayerId, Point, Referee, Rules, Step, Stick, Wire};

const ROUNDS_TO_WIN: u32 = 2;
const MAPS: [[&str; 5]; 2] = [
    ["#########", "#...#...#", "#.......#", "#...#...#", "#########"],
    ["#########", "#.......#", "#.#...#.#", "#.......#", "#########"],
];

/// Which tiles are walls, for each level.
#[derive(Wire)]
struct Levels(Vec<Vec<Vec<bool>>>);

#[derive(Wire, Clone, Default, Debug)]
struct Match {
    ready: BTreeSet<PlayerId>,
    /// Nothing in the lobby.
    round: Option<u32>,
    scores: [u32; 2],
    winner: Option<u32>,
}

#[derive(Wire, Clone)]
struct Fighter(#[wire(position)] Point);

#[derive(Wire, Clone, Debug, PartialEq)]
struct Goal {
    team: u32,
    at: Point,
}

#[derive(Wire)]
struct Ready;

fn is_wall(levels: &Levels, round: u32, at: Point) -> bool {
    levels.0[round as usize % 2][at.y() as usize][at.x() as usize]
}

fn walk(Fighter(at): &mut Fighter, step: &Step<Stick>) {
    let Some(round) = step.global::<Match>().round else { return };
    let [x, y] = step.input().direction().map(|axis| axis * 3.0 * step.dt());
    for way in [[x, 0.0], [0.0, y]] {
        if !is_wall(step.fixed(), round, *at + way) {
            *at += way;
        }
    }
}

fn get_ready(world: &mut Interact<Stick>, player: PlayerId, _: Ready) {
    world.global_mut::<Match>().ready.insert(player);
}

fn hide_goals(world: &mut Referee<Stick>) {
    for team in 0..2 {
        let at = Point::new(
            if team == 0 { 7.5 } else { 1.5 },
            1.5 + 2.0 * f64::from(world.random().below(2)),
        );
        let goal = world.spawn(Goal { team, at });
        world.set_group(goal, Some(Group(team)));
    }
}

fn enter(world: &mut Referee<Stick>, player: PlayerId) {
    let team = world.player_group(player).unwrap_or(Group(world.players().len() as u32 % 2));
    world.set_player_group(player, Some(team));
    world.spawn_for(player, Fighter(Point::new(4.5, 2.5)));
}

fn judge(world: &mut Referee<Stick>) {
    let mut next = world.global::<Match>().clone();
    let has_arrived = |player, goal: &Goal| {
        let at = world.actor_of(player).and_then(|actor| world.get::<Fighter>(actor));
        world.player_group(player) == Some(Group(goal.team))
            && at.is_some_and(|at| at.0.distance(goal.at) < 0.4)
    };
    let scorer = world
        .iter::<Goal>()
        .find(|(_, goal)| world.players().any(|player| has_arrived(player, goal)));
    match (next.round, scorer) {
        (None, _) if next.ready.len() == world.players().len().max(2) => {
            next = Match { round: Some(0), ..Match::default() }
        }
        (Some(round), Some((_, &Goal { team, .. }))) => {
            next.scores[team as usize] += 1;
            next.winner = (next.scores[team as usize] == ROUNDS_TO_WIN).then_some(team);
            next.round = next.winner.is_none().then_some(round + 1);
        }
        _ => return,
    }
    let seed = world.random().bits();
    world.reset(seed, |world| *world.global_mut() = next);
}

fn rules() -> Rules<Stick> {
    let walls = |map: &[&str; 5]| {
        map.iter().map(|row| row.bytes().map(|tile| tile == b'#').collect()).collect()
    };
    Rules::new("arena", 1)
        .fixed(Levels(MAPS.iter().map(walls).collect()))
        .global::<Match>()
        .component(walk)
        .container::<Goal>()
        .group_only::<Goal>()
        .command(get_ready)
        .on_start(hide_goals)
        .on_join(enter)
        .referee(judge)
}

/// Heads for the only goal that it knows of.
fn seek(client: &mut Client<Stick>) -> Option<Stick> {
    let view = client.view();
    assert!(view.iter::<Goal>().count() <= 1);
    let [x, y] = view.iter::<Goal>().next()?.1.at - view.get::<Fighter>(view.me()?)?.0;
    Some(Stick::new(x, y))
}

#[test]
fn a_match_goes_from_the_lobby_through_rounds_to_a_scoreboard() {
    let mut session = super::start(rules(), 4, 0.05);
    for client in 0..3 {
        session.client_mut(client).command(&Ready).unwrap();
    }
    session.tick(|_, _| Stick::NEUTRAL);
    assert_eq!(session.client_mut(0).view().global::<Match>().ready.len(), 1, "it is predicted");
    super::play(&mut session, 2, |_, client| seek(client).unwrap_or_default());
    let lobby = session.client_mut(3).view().global::<Match>().clone();
    assert_eq!((lobby.ready.len(), lobby.round), (3, None));

    session.client_mut(3).command(&Ready).unwrap();
    let bytes = super::play(&mut session, 15, |_, client| seek(client).unwrap_or_default());
    println!("arena: {bytes} B/s");
    let result = session.server().world().global::<Match>().clone();
    assert_eq!(result.scores[result.winner.unwrap() as usize], ROUNDS_TO_WIN);
    for client in session.clients() {
        let view = client.confirmed();
        let team = session.server().world().player_group(view.player().unwrap()).unwrap();
        assert_eq!(
            (view.global::<Match>().scores, view.resets()),
            (result.scores, result.scores.iter().sum::<u32>() + 1)
        );
        assert_eq!(view.iter::<Goal>().map(|(_, goal)| goal.team).collect::<Vec<_>>(), [team.0]);
    }
    assert!(bytes < 250);
}
