//! The rules that every server and client of the realm shares.

use wakeline::{ActorId, PlayerId, Point, Referee, Rules, Step, Stick, Wire};

/// The gate of each leads to the next. New accounts start in the first.
pub const WORLDS: [&str; 2] = ["north", "south"];
/// How many each world starts with.
pub const COINS: u32 = 12;
/// How far the gate is, in metres.
pub const ROAD: f64 = 16.0;
const SPEED: f32 = 10.0;
const MOST_CARRIED: usize = 3;

/// A player's body.
#[derive(Wire, Clone, Default)]
pub struct Walker {
    /// Its place on the road.
    #[wire(position)]
    pub at: Point,
    /// How many gates it has gone through.
    pub trips: u32,
}

/// It lies on the road, or rides on the walker whose player owns it.
#[derive(Wire, Clone)]
pub struct Coin {
    /// Its place on the road, or on its walker.
    #[wire(position)]
    pub at: Point,
    /// No other coin in the realm has it.
    pub serial: u32,
}

/// The name of the world. The lobby has none.
#[derive(Wire, Clone, Default)]
pub struct Signpost(pub String);

/// Servers add hooks of their own, which clients need not have.
pub fn rules() -> Rules<Stick> {
    Rules::new("realm", 1)
        .owning()
        .attaching()
        .component(walk)
        .container::<Coin>()
        .global::<Signpost>()
        .referee(pick_up_coins)
}

fn walk(me: &mut Walker, step: &Step<Stick>) {
    me.at += [step.input().direction()[0] * SPEED * step.dt(), 0.0];
    me.at = Point::new(me.at.x().clamp(0.0, ROAD), 0.0);
}

fn carried(world: &Referee<Stick>, walker: ActorId) -> Vec<ActorId> {
    let mut coins = world.actors_with::<Coin>();
    coins.retain(|&coin| world.parent(coin) == Some(walker));
    coins
}

fn pick_up_coins(world: &mut Referee<Stick>) {
    for walker in world.actors_with::<Walker>() {
        let Some(here) = world.locate(walker) else { continue };
        let near = world.around::<Coin>(here, 0.5);
        if let Some(&coin) = near.iter().find(|&&coin| world.parent(coin).is_none())
            && carried(world, walker).len() < MOST_CARRIED
            && world.attach(coin, walker).is_ok()
        {
            world.set_owner(coin, world.player_of(walker));
        }
    }
}

/// Lays out one of the [`WORLDS`].
pub fn found(world: &mut Referee<Stick>, index: usize) {
    world.global_mut::<Signpost>().0 = WORLDS[index].into();
    for count in 0..COINS {
        let serial = index as u32 * COINS + count;
        world.spawn(Coin { at: Point::new(f64::from(2 + count), 0.0), serial });
    }
}

/// Whoever arrives throws a coin down the road, so coins keep moving between the worlds and the players.
pub fn pay_toll(world: &mut Referee<Stick>, player: PlayerId) -> Option<()> {
    let &coin = carried(world, world.actor_of(player)?).first()?;
    world.detach(coin);
    world.set_owner(coin, None);
    let x = world.random().between(2.0..ROAD as f32 - 2.0);
    world.get_mut::<Coin>(coin)?.at = Point::new(x.into(), 0.0);
    Some(())
}
