//! The components and the message that naia carries.

use naia_shared::{
    Channel, ChannelDirection, ChannelMode, Message, Property, Protocol, ReliableSettings,
    Replicate, UnsignedInteger, UnsignedVariableInteger,
};
use wakeline::wire::{BitReader, BitWriter, DecodeError};

use super::world::{Entity, World};
use crate::{
    game::{Command, Kind, Pose, TICKS_PER_FRAME},
    run::server_time,
};

/// Whose pawn an entity is. It is sent once, as the entity comes into view.
#[derive(Replicate)]
pub struct Owner {
    pub player: Property<UnsignedVariableInteger<7>>,
}

/// Naia sends only the properties that have changed.
#[derive(Replicate)]
pub struct BoatPose {
    x: Property<UnsignedInteger<17>>,
    y: Property<UnsignedInteger<17>>,
    yaw: Property<UnsignedInteger<8>>,
}

#[derive(Replicate)]
pub struct PersonPose {
    x: Property<UnsignedInteger<13>>,
    y: Property<UnsignedInteger<13>>,
    yaw: Property<UnsignedInteger<10>>,
    pitch: Property<UnsignedInteger<9>>,
    actions: Property<UnsignedInteger<3>>,
}

/// Writing to a property has it sent, even if its value is the same.
fn set<const BITS: u8>(property: &mut Property<UnsignedInteger<BITS>>, value: u32) {
    if property.get() != value.into() {
        **property = UnsignedInteger::new(value);
    }
}

impl BoatPose {
    pub fn new(Pose { at: [x, y], yaw, .. }: Pose) -> Self {
        Self::new_complete(
            UnsignedInteger::new(x),
            UnsignedInteger::new(y),
            UnsignedInteger::new(yaw),
        )
    }
}

impl PersonPose {
    pub fn new(Pose { at: [x, y], yaw, pitch, actions }: Pose) -> Self {
        Self::new_complete(
            UnsignedInteger::new(x),
            UnsignedInteger::new(y),
            UnsignedInteger::new(yaw),
            UnsignedInteger::new(pitch),
            UnsignedInteger::new(actions),
        )
    }
}

pub fn write_pose(world: &mut World, entity: Entity, pose: Pose) {
    if let Some(boat) = world.get_mut::<BoatPose>(entity) {
        set(&mut boat.x, pose.at[0]);
        set(&mut boat.y, pose.at[1]);
        set(&mut boat.yaw, pose.yaw);
    } else if let Some(person) = world.get_mut::<PersonPose>(entity) {
        set(&mut person.x, pose.at[0]);
        set(&mut person.y, pose.at[1]);
        set(&mut person.yaw, pose.yaw);
        set(&mut person.pitch, pose.pitch);
        set(&mut person.actions, pose.actions);
    }
}

/// An entity's place, in a pose's steps.
pub fn read_place(world: &World, entity: Entity) -> Option<[u32; 2]> {
    let boat = world.get::<BoatPose>(entity).map(|boat| [boat.x.get(), boat.y.get()]);
    let person = world.get::<PersonPose>(entity).map(|person| [person.x.get(), person.y.get()]);
    Some(boat.or(person)?.map(|axis| axis as u32))
}

#[derive(Channel)]
pub struct Steering;

/// The commands of one frame's ticks, each after a bit that says whether it differs from the one before.
#[derive(Message)]
pub struct Steer {
    bytes: Vec<u8>,
}

impl Steer {
    pub fn new(kind: Kind, mut last: Command, commands: &[Command]) -> Self {
        let mut writer = BitWriter::new();
        for &command in commands {
            writer.write_bool(command != last);
            if command != last {
                command.write(kind, &mut writer);
            }
            last = command;
        }
        Self { bytes: writer.into_bytes() }
    }

    pub fn commands(&self, kind: Kind, mut last: Command) -> Result<Vec<Command>, DecodeError> {
        let (mut reader, mut commands) = (BitReader::new(&self.bytes), Vec::new());
        for _ in 0..TICKS_PER_FRAME {
            if reader.read_bool()? {
                last = Command::read(kind, &mut reader)?;
            }
            commands.push(last);
        }
        Ok(commands)
    }
}

/// One of naia's ticks is a frame.
pub fn protocol(kind: Kind) -> Protocol {
    let reliable = ChannelMode::OrderedReliable(ReliableSettings::default());
    let mut protocol = Protocol::builder();
    protocol
        .tick_interval(server_time(TICKS_PER_FRAME))
        .add_channel::<Steering>(ChannelDirection::ClientToServer, reliable)
        .add_message::<Steer>()
        .add_component::<Owner>();
    if kind.has_aim() {
        protocol.add_component::<PersonPose>();
    } else {
        protocol.add_component::<BoatPose>();
    }
    protocol.build()
}
