//! An operation and its operands in a canonical form, so that equal keys mean equal results.

use sidle_ir::analysis::memory::{Address, MemoryAccess};
use sidle_ir::{Access, Context, Function, Intrinsic, Op, Operands, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub op: Op,
    pub ty: Type,
    pub operands: Operands,
    /// Takes the place of the operands that make up a pointer, however they spell it.
    pub address: Option<Address>,
    /// The memory that it finds; for a phi, the head of its block.
    pub state: Option<MemoryAccess>,
}

impl Key {
    /// The key of a pure instruction or a call, if it had these operands. An address is made of its own parts.
    pub fn of(context: &Context, function: &Function, value: Value, operands: &[Value]) -> Key {
        let data = &function[value];
        if matches!(data.op, Op::Gep { .. }) && !data.ty.is_vector() {
            let address = Address::of(context, function, value);
            if address.anchor != value {
                return Key::at(Op::Gep { element: Type::I8 }, data.ty, address);
            }
        }
        let mut operands = Operands::from_slice(operands);
        let mut op = match &data.op {
            Op::Call(call) => Op::call(call.callee, call.argument_count as usize),
            op => op.clone(),
        };
        if operands.len() == 2 && operands[0] > operands[1] && swap(&mut op, data.intrinsic()) {
            operands.swap(0, 1);
        }
        Key { op, ty: data.ty, operands, address: None, state: None }
    }

    pub fn load(ty: Type, address: Address, state: MemoryAccess) -> Key {
        Key { state: Some(state), ..Key::at(Op::Load(Access::default()), ty, address) }
    }

    /// The key of the state that a store leaves.
    pub fn store(ty: Type, value: Value, address: Address, state: MemoryAccess) -> Key {
        Key { operands: [value][..].into(), state: Some(state), ..Key::at(Op::Store(Access::default()), ty, address) }
    }

    pub fn phi(ty: Type, inputs: Operands, head: MemoryAccess) -> Key {
        Key { op: Op::Phi, ty, operands: inputs, address: None, state: Some(head) }
    }

    fn at(op: Op, ty: Type, address: Address) -> Key {
        Key { op, ty, operands: Operands::new(), address: Some(address), state: None }
    }
}

/// Makes `op` give the same result for its two operands exchanged, if it can.
fn swap(op: &mut Op, intrinsic: Option<Intrinsic>) -> bool {
    use Intrinsic::{SMax, SMin, UMax, UMin};
    match op {
        Op::Binary(op) => return op.is_commutative(),
        Op::IntCompare(predicate) => *predicate = predicate.swapped(),
        Op::FloatCompare(predicate) => *predicate = predicate.swapped(),
        _ => return matches!(intrinsic, Some(SMin | SMax | UMin | UMax)),
    }
    true
}
