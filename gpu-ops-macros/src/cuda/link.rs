//! Collects the pieces that some types and operators need, and no others.

use super::items::{dispatcher, trait_of};
use super::text::{FORWARD, Text};
use crate::ir::{Callee, Def, LIBRARY_VALUES, Name, Program, Ty, Walk, find, named_in};
use gpu_ops_kernels::Piece;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// The kernel runs these operators, each on this input, and nothing else.
    Calls(&'a [[Ty; 2]]),
    /// The types will meet generic operators at run time, which may call any of their trait impls.
    Open,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// A struct, an enum, or a function's body.
    Item(Name),
    /// The declaration of the template for a trait's function, const or type.
    Member(Name),
    /// Its primary definition, which calls the trait's default.
    Default(Name),
    /// An impl's specialisation of it.
    Impl(Name, Name),
}

struct Linker<'a> {
    program: &'a dyn Program,
    is_open: bool,
    nodes: Walk<Node>,
    order: Vec<Node>,
    pieces: FxHashMap<Node, Piece>,
    instances: Walk<Callee>,
    /// The functions that are known to be called.
    called: FxHashSet<Name>,
    /// The trait members that are called on types not known yet, so that any impl may serve.
    undecided: FxHashSet<Name>,
}

/// The pieces for these types, each after what it needs. `overflow_checks` is the setting that
/// std's arithmetic inherits.
pub fn link(
    program: &dyn Program,
    types: &[Ty],
    reach: Reach,
    overflow_checks: bool,
) -> Vec<Piece> {
    let mut linker = Linker {
        program,
        is_open: matches!(reach, Reach::Open),
        nodes: Walk::default(),
        order: Vec::new(),
        pieces: FxHashMap::default(),
        instances: Walk::default(),
        called: FxHashSet::default(),
        undecided: FxHashSet::default(),
    };
    let call = Name::new("Operator_call");
    named_in(types).into_iter().for_each(|name| linker.add(linker.node(name)));
    linker.add(Node::Member(call));
    match reach {
        Reach::Calls(calls) => calls
            .iter()
            .for_each(|args| linker.trace(program.resolve(&Callee::new(call, args.to_vec())))),
        // An array of operators has no piece of its own by which to bring its impl.
        Reach::Open => _ = linker.undecided.insert(call),
    }
    linker.complete();
    if linker.is_open || linker.pieces.values().any(Piece::draws) {
        let streams = Name::new("Operator_streams");
        linker.add(Node::Member(streams));
        linker.undecided.insert(streams);
        linker.complete();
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
        let mut nodes = std::mem::take(&mut self.nodes);
        let added = nodes.post_order(start, |node| self.write(*node));
        self.order.extend(added);
        self.nodes = nodes;
    }

    /// Adds impls until none is missing.
    fn complete(&mut self) {
        loop {
            let known = (self.order.len(), self.called.len(), self.undecided.len());
            (0..known.0).for_each(|index| self.add_impls(self.order[index]));
            if known == (self.order.len(), self.called.len(), self.undecided.len()) {
                break;
            }
        }
    }

    /// Follows the calls from one instance of a function, as C++ will when it instantiates them.
    fn trace(&mut self, start: Callee) {
        for instance in self.instances.post_order(start, |caller| caller.callees(self.program)) {
            if !instance.dispatched {
                self.called.insert(instance.name);
            } else if !instance.args.iter().all(Ty::is_closed) {
                self.undecided.insert(instance.name);
            }
        }
    }

    /// Writes a node's piece, and gives the nodes that it needs.
    fn write(&mut self, node: Node) -> Vec<Node> {
        let (Node::Item(name) | Node::Member(name) | Node::Default(name) | Node::Impl(_, name)) =
            node;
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
                text.declare_member(&item);
                format!("trait {}", dispatcher(&item))
            }
            (Node::Default(_), _) => {
                text.default_member(&item);
                needs.push(Node::Item(name));
                format!("default {name}")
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

    /// Adds the impls that a trait's member may dispatch to, or that a type must bring along.
    fn add_impls(&mut self, node: Node) {
        let program = self.program;
        match node {
            Node::Member(member) => {
                let (item, is_undecided) = (program.item(member), self.undecided.contains(&member));
                if item.function().is_some_and(|function| function.has_body) {
                    self.add_function(Node::Default(member), member, is_undecided);
                }
                for impl_ in trait_of(&item).into_iter().flat_map(|trait_| program.impls_of(trait_))
                {
                    self.add_impl(impl_, member, is_undecided, false);
                }
            }
            Node::Item(name) if self.is_open && self.can_travel(name) => {
                for impl_ in program.impls_for(name) {
                    let trait_ =
                        program.item(impl_).impl_().map(|it| program.item(it.header.trait_));
                    let members = trait_
                        .iter()
                        .flat_map(|trait_| trait_.trait_())
                        .flat_map(|it| it.members.iter().chain(&it.types));
                    members.for_each(|member| self.add_impl(impl_, member.1, true, true));
                }
            }
            _ => {}
        }
    }

    /// Whether a struct or enum can reach another operator, and must bring its own impls there.
    fn can_travel(&self, name: Name) -> bool {
        let is_value = !self.program.in_library(name)
            || (LIBRARY_VALUES.contains(&&*name) && &*name != "Option");
        is_value && self.program.item(name).adt().is_some()
    }

    fn add_impl(&mut self, impl_: Name, member: Name, is_undecided: bool, is_wanted: bool) {
        let (item, node) = (self.program.item(impl_), Node::Impl(impl_, member));
        let Some(it) = item.impl_() else { return };
        // An `Option` has no piece of its own by which it could bring its impls at run time.
        let in_use = |types: &[Ty]| {
            named_in(types).iter().all(|ty| {
                self.nodes.has(&Node::Item(*ty))
                    || (self.is_open && &**ty == "Option")
                    || self.program.item(*ty).adt().is_none()
            })
        };
        let may_apply = is_wanted || in_use(&it.header.args);
        match (it.header.binding(member), find(&it.members, self.program.item(member).label)) {
            // The library has a type for each way to iterate, and one never built is never named.
            (Some(ty), _)
                if may_apply
                    && (is_wanted
                        || !self.program.in_library(impl_)
                        || &*member != "IntoIterator_IntoIter"
                        || in_use(std::slice::from_ref(ty))) =>
            {
                self.add(node)
            }
            (None, Some(function)) => self.add_function(node, function, is_undecided && may_apply),
            _ => {}
        }
    }

    /// Adds a way to a function, if it is called or, with unknown arguments, may be.
    fn add_function(&mut self, node: Node, function: Name, may_be_called: bool) {
        if may_be_called {
            self.trace(Callee::new(function, self.program.item(function).params()));
        }
        if self.called.contains(&function) {
            self.add(node);
        }
    }
}
