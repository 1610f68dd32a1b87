//! The store of entities and components that naia needs its game to bring.

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate,
    EntityAndGlobalEntityConverter, GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter,
    ReplicaDynMutWrapper, ReplicaDynRefWrapper, ReplicaMutTrait, ReplicaMutWrapper,
    ReplicaRefTrait, ReplicaRefWrapper, Replicate, ReplicatedComponent, SerdeErr, WorldMutType,
    WorldRefType,
};

pub type Entity = usize;
type Components = Vec<Box<dyn Replicate>>;

const SERVER_OWNS_ALL: &str = "no client owns, borrows or predicts an entity";

/// An entity is its index, and is never used again.
#[derive(Default)]
pub struct World(Vec<Option<Components>>);

impl World {
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        (0..self.0.len()).filter(|&entity| self.0[entity].is_some())
    }

    pub fn get<R: Replicate>(&self, entity: Entity) -> Option<&R> {
        self.components(entity).find_map(|component| component.to_any().downcast_ref())
    }

    pub fn get_mut<R: Replicate>(&mut self, entity: Entity) -> Option<&mut R> {
        self.of_kind_mut(entity, &ComponentKind::of::<R>())?.to_any_mut().downcast_mut()
    }

    fn components(&self, entity: Entity) -> impl Iterator<Item = &dyn Replicate> {
        self.0[entity].iter().flatten().map(Box::as_ref)
    }

    fn of_kind_mut(&mut self, entity: Entity, kind: &ComponentKind) -> Option<&mut dyn Replicate> {
        self.0[entity]
            .iter_mut()
            .flatten()
            .map(Box::as_mut)
            .find(|component| component.kind() == *kind)
    }
}

struct Borrowed<T>(T);

impl<R: Replicate> ReplicaRefTrait<R> for Borrowed<&R> {
    fn to_ref(&self) -> &R {
        self.0
    }
}

impl<R: Replicate> ReplicaRefTrait<R> for Borrowed<&mut R> {
    fn to_ref(&self) -> &R {
        self.0
    }
}

impl<R: Replicate> ReplicaMutTrait<R> for Borrowed<&mut R> {
    fn to_mut(&mut self) -> &mut R {
        self.0
    }
}

impl WorldRefType<Entity> for &mut World {
    fn has_entity(&self, entity: &Entity) -> bool {
        self.0.get(*entity).is_some_and(Option::is_some)
    }

    fn entities(&self) -> Vec<Entity> {
        World::entities(self).collect()
    }

    fn has_component<R: ReplicatedComponent>(&self, entity: &Entity) -> bool {
        self.get::<R>(*entity).is_some()
    }

    fn has_component_of_kind(&self, entity: &Entity, kind: &ComponentKind) -> bool {
        self.components(*entity).any(|component| component.kind() == *kind)
    }

    fn component<R: ReplicatedComponent>(
        &self,
        entity: &Entity,
    ) -> Option<ReplicaRefWrapper<'_, R>> {
        Some(ReplicaRefWrapper::new(Borrowed(self.get::<R>(*entity)?)))
    }

    fn component_of_kind(
        &self,
        entity: &Entity,
        kind: &ComponentKind,
    ) -> Option<ReplicaDynRefWrapper<'_>> {
        let component = self.components(*entity).find(|component| component.kind() == *kind)?;
        Some(ReplicaDynRefWrapper::new(component.dyn_ref()))
    }
}

impl WorldMutType<Entity> for &mut World {
    fn spawn_entity(&mut self) -> Entity {
        self.0.push(Some(Vec::new()));
        self.0.len() - 1
    }

    fn despawn_entity(&mut self, entity: &Entity) {
        self.0[*entity] = None;
    }

    fn component_kinds(&mut self, entity: &Entity) -> Vec<ComponentKind> {
        self.components(*entity).map(Replicate::kind).collect()
    }

    fn component_mut<R: ReplicatedComponent>(
        &mut self,
        entity: &Entity,
    ) -> Option<ReplicaMutWrapper<'_, R>> {
        Some(ReplicaMutWrapper::new(Borrowed(self.get_mut::<R>(*entity)?)))
    }

    fn component_mut_of_kind(
        &mut self,
        entity: &Entity,
        kind: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'_>> {
        Some(ReplicaDynMutWrapper::new(self.of_kind_mut(*entity, kind)?.dyn_mut()))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        kind: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        self.of_kind_mut(*entity, kind).map_or(Ok(()), |it| it.read_apply_update(converter, update))
    }

    fn component_apply_field_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        kind: &ComponentKind,
        update: ComponentFieldUpdate,
    ) -> Result<(), SerdeErr> {
        self.of_kind_mut(*entity, kind)
            .map_or(Ok(()), |it| it.read_apply_field_update(converter, update))
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &Entity, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &Entity, component: Box<dyn Replicate>) {
        self.remove_component_of_kind(entity, &component.kind());
        self.0[*entity].as_mut().expect("naia spawns before it inserts").push(component);
    }

    fn remove_component<R: ReplicatedComponent>(&mut self, entity: &Entity) -> Option<R> {
        let component = self.remove_component_of_kind(entity, &ComponentKind::of::<R>())?;
        component.to_boxed_any().downcast().ok().map(|component| *component)
    }

    fn remove_component_of_kind(
        &mut self,
        entity: &Entity,
        kind: &ComponentKind,
    ) -> Option<Box<dyn Replicate>> {
        let components = self.0[*entity].as_mut()?;
        let index = components.iter().position(|component| component.kind() == *kind)?;
        Some(components.remove(index))
    }

    fn local_duplicate_entity(&mut self, _: &Entity) -> Entity {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn local_duplicate_components(&mut self, _: &Entity, _: &Entity) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn mirror_entities(&mut self, _: &Entity, _: &Entity) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn mirror_components(&mut self, _: &Entity, _: &Entity, _: &ComponentKind) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn entity_publish(
        &mut self,
        _: &ComponentKinds,
        _: &dyn EntityAndGlobalEntityConverter<Entity>,
        _: &dyn GlobalWorldManagerType,
        _: &Entity,
    ) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn component_publish(
        &mut self,
        _: &ComponentKinds,
        _: &dyn EntityAndGlobalEntityConverter<Entity>,
        _: &dyn GlobalWorldManagerType,
        _: &Entity,
        _: &ComponentKind,
    ) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn entity_unpublish(&mut self, _: &Entity) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn component_unpublish(&mut self, _: &Entity, _: &ComponentKind) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn entity_enable_delegation(
        &mut self,
        _: &ComponentKinds,
        _: &dyn EntityAndGlobalEntityConverter<Entity>,
        _: &dyn GlobalWorldManagerType,
        _: &Entity,
    ) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn component_enable_delegation(
        &mut self,
        _: &ComponentKinds,
        _: &dyn EntityAndGlobalEntityConverter<Entity>,
        _: &dyn GlobalWorldManagerType,
        _: &Entity,
        _: &ComponentKind,
    ) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn entity_disable_delegation(&mut self, _: &Entity) {
        unreachable!("{SERVER_OWNS_ALL}")
    }

    fn component_disable_delegation(&mut self, _: &Entity, _: &ComponentKind) {
        unreachable!("{SERVER_OWNS_ALL}")
    }
}
