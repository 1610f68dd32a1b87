//! A farm that has one of everything that a save holds. The files in `tests/fixtures` were made under these rules, so its
//! types and its steps must never change.

use wakeline::{
    ActorId, Instance, NetId, PlayerId, Point, Referee, Rules, Step, Stick, Wire,
    ground::{Ground, Site},
};

#[derive(Wire, Clone, Default, Debug, PartialEq)]
pub struct Farmer {
    #[wire(position)]
    pub at: Point,
    pub dog: Option<NetId>,
    pub favourite: Option<NetId>,
}

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Dog(#[wire(position)] pub Point, pub PlayerId);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Cow(#[wire(position)] pub Point);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Mood(pub String);

#[derive(Wire, Clone, Default)]
pub struct Day(pub u32);

#[derive(Wire, Default)]
pub struct Takings(pub u64);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Moo(pub u32);

#[derive(Wire, Clone, Default)]
pub struct Furrows(pub u32);

impl Ground for Furrows {
    type Edit = u32;

    fn apply(&mut self, more: &u32, _: &Site) -> bool {
        self.0 += more;
        true
    }
}

pub fn rules() -> Rules<Stick> {
    rules_with::<6>(1)
}

pub fn rules_with<const SPEED: u8>(version: u32) -> Rules<Stick> {
    Rules::new("farm", version)
        .owning()
        .attaching()
        .instances()
        .component(|me: &mut Farmer, step: &Step<Stick>| {
            me.at += step.input().direction().map(|axis| axis * f32::from(SPEED) * step.dt())
        })
        .container::<Dog>()
        .container::<Cow>()
        .global::<Day>()
        .ground::<Furrows>(8.0, 1.0)
        .message::<Moo>()
        .saved_server_only::<Mood>()
        .saved_resource(Takings::default)
        .on_start(|world| {
            for (x, instance) in [(3.0, None), (4.0, Some(Instance(7)))] {
                let cow = world.spawn(Cow(Point::new(x, 0.0)));
                world.insert(cow, Mood("calm".into()));
                world.set_instance(cow, instance);
            }
        })
        .on_join(settle)
        .referee(|world| {
            if world.tick() % 60 == 0 {
                world.global_mut::<Day>().0 += 1;
                let sold = world.random().below(100);
                world.resource_mut::<Takings>().0 += u64::from(sold);
                world.edit_ground::<Furrows>(Point::new(4.0, 4.0), 1.0, &1).unwrap();
                world.send_to_all(&Moo(world.global::<Day>().0)).unwrap();
            }
        })
}

/// Their dog rides on them.
fn settle(world: &mut Referee<Stick>, player: PlayerId) -> Option<ActorId> {
    (world.name(player) != "Guest").then_some(())?;
    let dog = world.spawn(Dog(Point::new(1.0, 0.0), player));
    let favourite = world.net_id(world.actors_with::<Cow>()[0]);
    let farmer = Farmer { at: Point::ORIGIN, dog: world.net_id(dog), favourite };
    world.spawn_for(player, farmer);
    world.set_owner(dog, Some(player));
    world.insert(dog, Mood("loyal".into()));
    let farmer = world.actor_of(player)?;
    world.attach(dog, farmer).ok().map(|()| dog)
}
