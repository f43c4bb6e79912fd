//! Collects the pieces that some types and operators need, and no others.

use super::items::{dispatcher, trait_of};
use super::text::{FORWARD, Text};
use crate::ir::{Def, Name, Program, Ty, Walk, find, named_in};
use gpu_ops_kernels::Piece;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// These types are all that the kernel will see.
    Closed,
    /// They will meet generic operators at run time, which may call any of their trait impls.
    Open,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// A struct, an enum, or a function's body.
    Item(Name),
    /// The primary template of a trait's function, const or type.
    Member(Name),
    /// An impl's specialisation of one.
    Impl(Name, Name),
}

struct Linker<'a> {
    program: &'a dyn Program,
    walk: Walk<Node>,
    order: Vec<Node>,
    pieces: FxHashMap<Node, Piece>,
}

/// The pieces for these types and the `Operator` impls among them, each after what it needs.
/// `overflow_checks` is the setting that std's arithmetic inherits.
pub fn link(
    program: &dyn Program,
    types: &[Ty],
    reach: Reach,
    overflow_checks: bool,
) -> Vec<Piece> {
    let mut linker =
        Linker { program, walk: Walk::default(), order: Vec::new(), pieces: FxHashMap::default() };
    named_in(types).into_iter().for_each(|name| linker.add(linker.node(name)));
    linker.add(Node::Member(Name::new("Operator_call")));
    // An impl is needed once both its member is dispatched on and its types are in use.
    loop {
        let known = linker.order.len();
        let impls: Vec<_> =
            linker.order.iter().flat_map(|node| linker.impls_to_try(*node, reach)).collect();
        impls.into_iter().for_each(|node| linker.add(node));
        if linker.order.len() == known {
            break;
        }
    }
    let mut setting = Text::new(program, Name::new("overflow_checks"));
    setting.add(FORWARD, format!("constexpr bool overflow_checks = {overflow_checks};"));
    let pieces = linker.order.iter().filter_map(|node| linker.pieces.remove(node));
    [piece(setting.name.to_string(), setting.sections)].into_iter().chain(pieces).collect()
}

fn piece(name: String, sections: [String; 5]) -> Piece {
    Piece { name: name.into(), sections: sections.map(Into::into) }
}

impl Linker<'_> {
    fn node(&self, ty: Name) -> Node {
        if matches!(self.program.item(ty).def, Def::Assoc(_)) {
            Node::Member(ty)
        } else {
            Node::Item(ty)
        }
    }

    fn add(&mut self, start: Node) {
        let mut walk = std::mem::take(&mut self.walk);
        let added = walk.post_order(start, |node| self.write(*node));
        self.order.extend(added);
        self.walk = walk;
    }

    /// Writes a node's piece, and gives the nodes that it needs.
    fn write(&mut self, node: Node) -> Vec<Node> {
        let (Node::Item(name) | Node::Member(name) | Node::Impl(_, name)) = node;
        let (program, item) = (self.program, self.program.item(name));
        let (mut text, mut needs) = (Text::new(program, name), Vec::new());
        let label = match (node, &item.def) {
            (Node::Item(_), Def::Adt(adt)) if adt.builtin => {
                return item.mentions().into_iter().map(|ty| self.node(ty)).collect();
            }
            (Node::Item(_), Def::Adt(adt)) => {
                text.adt(&item, adt);
                name.to_string()
            }
            (Node::Item(_), _) => {
                let code = program.code(name);
                text.sections
                    .iter_mut()
                    .zip(&code.sections)
                    .for_each(|(to, from)| to.clone_from(from));
                text.needs.clone_from(&code.needs);
                needs.extend(code.calls.iter().map(|call| {
                    if call.dispatched { Node::Member(call.name) } else { Node::Item(call.name) }
                }));
                name.to_string()
            }
            (Node::Member(_), _) => {
                text.primary(&item);
                needs.extend(
                    item.function().filter(|function| function.has_body).map(|_| Node::Item(name)),
                );
                format!("trait {}", dispatcher(&item))
            }
            (Node::Impl(impl_name, _), _) => {
                let owner = program.item(impl_name);
                let Some(impl_) = owner.impl_() else { return needs };
                text.specialisation(&owner, impl_, &item);
                needs.push(Node::Member(name));
                needs.extend(
                    find(&impl_.members, item.label)
                        .filter(|_| item.function().is_some())
                        .map(Node::Item),
                );
                format!("{impl_name} {name}")
            }
        };
        self.pieces.insert(node, piece(label, text.sections));
        text.needs.iter().map(|ty| self.node(*ty)).chain(needs).collect()
    }

    fn impls_to_try(&self, node: Node, reach: Reach) -> Vec<Node> {
        let program = self.program;
        let pairs: Vec<(Name, Name)> = match node {
            Node::Member(member) => trait_of(&program.item(member))
                .into_iter()
                .flat_map(|trait_| program.impls_of(trait_))
                .map(|impl_| (impl_, member))
                .collect(),
            // Of the library's types, only those that buffers hold can reach another operator.
            Node::Item(name)
                if reach == Reach::Open
                    && program
                        .item(name)
                        .adt()
                        .is_some_and(|adt| adt.c_layout || !program.in_library(name)) =>
            {
                let members = |impl_: Name| {
                    let trait_ =
                        program.item(impl_).impl_().map(|it| program.item(it.header.trait_));
                    trait_
                        .iter()
                        .flat_map(|trait_| trait_.trait_())
                        .flat_map(|it| it.members.iter().chain(&it.types))
                        .map(|member| (impl_, member.1))
                        .collect::<Vec<_>>()
                };
                program.impls_for(name).into_iter().flat_map(members).collect()
            }
            _ => Vec::new(),
        };
        let is_needed = |&(impl_, member): &(Name, Name)| {
            let item = program.item(impl_);
            let Some(it) = item.impl_().filter(|_| !self.walk.has(&Node::Impl(impl_, member)))
            else {
                return false;
            };
            // An `Option` has no piece of its own by which it could bring its impls at run time.
            let in_use = |ty: &Name| {
                self.walk.has(&Node::Item(*ty)) || (reach == Reach::Open && &**ty == "Option")
            };
            let is_given = it.header.binding(member).is_some()
                || find(&it.members, program.item(member).label).is_some();
            is_given
                && (matches!(node, Node::Item(_)) || named_in(&it.header.args).iter().all(in_use))
        };
        pairs
            .into_iter()
            .filter(is_needed)
            .map(|(impl_, member)| Node::Impl(impl_, member))
            .collect()
    }
}
