#include "inspect/dataflow/memory.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "inspect/dataflow/transfer.hpp"

namespace onchip::cli::dataflow {
namespace {

constexpr std::size_t max_observations = 32;

value element(value address, std::size_t index, const ptx::opcode& code) {
  if (address.kind == form::affine) address.offset += index * code.result.bits / 8;
  return address;
}

value alias_of(value pointer) {
  pointer.object = pointer.alias != unknown_object ? pointer.alias : none;
  return pointer;
}

}  // namespace

bool memory::is_on_stack(std::uint32_t variable) const {
  if (variable >= module_.variables.size()) return false;
  const ptx::variable& declared = module_.variables[variable];
  return declared.space == ptx::state_space::local ||
         (declared.space == ptx::state_space::param && declared.kernel_parameter == 0);
}

value memory::address_of(std::uint32_t variable) const {
  const ptx::variable& declared = module_.variables[variable];
  // ptxas lays out shared memory itself and exploits the resulting alignment, so assume 16 bytes.
  const int least = declared.space == ptx::state_space::shared ? 4 : 0;
  const int zero_bits = std::clamp(std::countr_zero(declared.alignment), least, 63);
  value address = uniform(base_of_variable(variable), static_cast<unsigned>(zero_bits));
  address.object = variable;
  address.literal = !is_on_stack(variable);
  return address;
}

bool memory::is_fixed_address(const value& pointer) const {
  return pointer.object != none && pointer.kind == form::affine && pointer.lanes == nullptr &&
         pointer.base == base_of_variable(variable_of(pointer));
}

value memory::into_array(value pointer) {
  if (!is_on_stack(pointer.object)) return pointer;
  const bool is_depot = module_.variables[pointer.object].space == ptx::state_space::local;
  const word start =
      is_depot && pointer.base == base_of_variable(pointer.object) ? pointer.offset : 0;
  const auto [entry, is_new] = array_numbers_.try_emplace(
      {pointer.object, start},
      static_cast<std::uint32_t>(module_.variables.size() + arrays_.size()));
  if (is_new) arrays_.emplace_back(pointer.object, start);
  pointer.object = entry->second;
  return pointer;
}

stack_array* memory::array_at(const value& pointer) {
  value whole = pointer;
  whole.offset = 0;  // a variable that is addressed directly counts as one array
  const std::uint32_t object = into_array(whole).object;
  if (object == none || object < module_.variables.size()) return nullptr;
  return &arrays_[object - module_.variables.size()];
}

std::uint32_t memory::variable_of(const value& pointer) const {
  if (pointer.object == none || pointer.object < module_.variables.size()) return pointer.object;
  return arrays_[pointer.object - module_.variables.size()].variable();
}

ptx::state_space memory::space_of(const step& now, const value& address) const {
  const ptx::state_space stated = now.place.at->code.space;
  const std::uint32_t variable = variable_of(address);
  return stated == ptx::state_space::generic && variable != none ? module_.variables[variable].space
                                                                 : stated;
}

std::uint32_t memory::number_of(const point& place) {
  const auto [entry, is_new] = points_.try_emplace({place.at, place.caller}, out_.points.size());
  if (is_new) out_.points.push_back(place);
  return entry->second;
}

std::uint32_t memory::record(const step& now, ptx::state_space space, const value& address) {
  std::uint32_t variable = variable_of(address);
  if (variable != none && module_.variables[variable].space != space) variable = none;
  const std::uint32_t place = number_of(now.place);
  const auto [entry, is_new] =
      accesses_.try_emplace(word{place} << 32 | variable, out_.accesses.size());
  if (is_new) out_.accesses.push_back({place, space, variable, now.loop});
  out_.accesses[entry->second].is_opaque |= address.kind == form::unknown;
  std::vector<observation>& observations = out_.accesses[entry->second].observations;
  const auto repeats = [&](const observation& seen) {
    return seen.address.lanes == address.lanes && seen.address.kind == address.kind &&
           seen.address.exact == address.exact && seen.data_masked == now.data_masked &&
           seen.address.clamped_to == address.clamped_to && seen.active == now.active;
  };
  if (address.lanes != nullptr && observations.size() < max_observations &&
      std::ranges::none_of(observations, repeats)) {
    observations.push_back({address, now.active, now.data_masked});
  }
  return entry->second;
}

value memory::data(const step& now, const value& groups) {
  value loaded = apply_opaque(pool_, std::array{groups}, now.place.at->line);
  loaded.literal = false;
  loaded.from_block = groups.from_block;
  if (loaded.kind == form::divergent) {
    loaded.from_data = true;
    loaded.origin = number_of(now.place);
  }
  return loaded;
}

/// Records a read of constant memory or of a kernel parameter. Returns `none` for any other read.
std::uint32_t memory::record_table_read(const step& now, const value& address) {
  const ptx::state_space space = space_of(now, address);
  const std::uint32_t variable = variable_of(address);
  const bool of_kernel = variable != none && module_.variables[variable].kernel_parameter != 0;
  return space == ptx::state_space::constant || (space == ptx::state_space::param && of_kernel)
             ? record(now, space, address)
             : none;
}

/// Records how deep in loops a constant or global variable is read. Returns that variable if the
/// read gives a fixed entry of its initialiser, and else `none`.
std::uint32_t memory::record_depth(const step& now, const value& address) {
  const ptx::state_space space = space_of(now, address);
  const std::uint32_t table = variable_of(address);
  if (table == none || (space != ptx::state_space::constant && space != ptx::state_space::global))
    return none;
  out_.read_depths[table] = std::max(out_.read_depths[table], now.loop_depth);
  return module_.variables[table].is_initialised && is_fixed_address(address) ? table : none;
}

bool memory::repeats_a_load(const step& now, const value& address) {
  const ptx::opcode& code = now.place.at->code;
  const bool comparable = address.kind == form::affine && address.exact && !code.is_volatile &&
                          now.place.at->guard.kind == ptx::operand::form::other;
  return comparable && !loaded_.insert(hash_of({address.hash(), code.bytes()})).second;
}

/// Records the read of the other object that the address may point into. `own` is the read of the
/// first, and the result stands for both.
std::uint32_t memory::load_alias(const step& now, const value& address, std::uint32_t own) {
  const ptx::opcode& code = now.place.at->code;
  const value other = alias_of(address);
  const std::uint32_t second = other.object != none ? record_table_read(now, other) : none;
  const std::uint32_t table_read = link_reads(own, second);
  if (code.space == ptx::state_space::generic && table_read != none &&
      (own == none || second == none)) {
    out_.accesses[table_read].maybe_elsewhere = true;
  }
  if (stack_array* const array = array_at(other))
    array->load(pool_, other, code.bytes(), *now.place.at);
  return table_read;
}

void memory::load(const step& now, const value& address, std::span<value> results) {
  const ptx::opcode& code = now.place.at->code;
  const ptx::state_space space = space_of(now, address);
  if (space == ptx::state_space::shared && !repeats_a_load(now, address))
    record(now, space, address);
  const std::uint32_t fixed_by = record_depth(now, address);
  const std::uint32_t own = record_table_read(now, address);
  const std::uint32_t table_read = address.alias != none ? load_alias(now, address, own) : own;
  const bool on_stack =
      space == ptx::state_space::local || (space == ptx::state_space::param && own == none);
  stack_array* const array = on_stack ? array_at(address) : nullptr;
  if (array != nullptr) array->note_index(address, now.place);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const value place = element(address, i, code);
    if (on_stack) {
      results[i] = array != nullptr
                       ? array->load(pool_, place, code.result.bits / 8U, *now.place.at)
                       : unknown();
      continue;
    }
    results[i] = data(now, place);
    results[i].copy_of = address.from_data ? none : table_read;
    results[i].fixed_by = fixed_by;
    results[i].from_shared = space == ptx::state_space::shared;
    if (results[i].kind == form::divergent && code.result.bits < 32)
      results[i].cardinality = 1U << code.result.bits;
  }
}

void memory::store(const step& now, const value& address, std::span<const value> stored) {
  const ptx::opcode& code = now.place.at->code;
  const ptx::state_space space = space_of(now, address);
  const std::uint32_t access =
      space == ptx::state_space::shared ? record(now, space, address) : none;
  if (access != none) {
    const auto [entry, is_new] = stores_.try_emplace(access, store_history{address.hash()});
    entry->second.again = !is_new;
    entry->second.moves |= entry->second.first_address != address.hash();
  }
  escape(alias_of(address));
  for (std::size_t i = 0; i < stored.size(); ++i) {
    escape(stored[i]);
    if (access != none && stored[i].copy_of != none) copies_.emplace(stored[i].copy_of, access);
    if (space == ptx::state_space::local)
      store_on_stack(now, element(address, i, code), stored[i], code.result.bits / 8U);
  }
}

void memory::store_on_stack(const step& now, const value& address, const value& stored,
                            unsigned bytes) {
  stack_array* const array = array_at(address);
  if (array == nullptr) return;
  array->note_index(address, now.place);
  word caller = 0;
  if (const std::uint32_t at = now.place.at->location;
      at != none && module_.locations[at].inlined_at != none) {
    const ptx::location& call = module_.locations[module_.locations[at].inlined_at];
    caller = hash_of({call.file, call.line, call.column, module_.locations[at].line});
  }
  if (array->is_replaced_by(address, stored, caller))
    replaced_.push_back(std::exchange(*array, array->emptied()));
  const access* const source = stored.copy_of != none ? &out_.accesses[stored.copy_of] : nullptr;
  const bool copied = source != nullptr && source->space == ptx::state_space::param;
  array->store(pool_, address, bytes, stored, copied ? source->variable : none,
               number_of(now.place), caller);
}

void memory::pass(const step& now, std::uint32_t parameter, word offset, const value& part) {
  if (module_.variables[parameter].bytes <= 8) return;
  value address = address_of(parameter);
  address.offset = offset;
  store_on_stack(now, address, part, 4);
}

std::uint32_t memory::link_reads(std::uint32_t access, std::uint32_t other) {
  if (access == none || other == none) return std::min(access, other);
  const auto [earlier, later] = std::minmax(access, other);
  if (earlier != later) linked_reads_.emplace(later, earlier);
  return later;
}

void memory::access_opaque(const step& now, const value& address) {
  if (space_of(now, address) == ptx::state_space::shared)
    record(now, ptx::state_space::shared, address);
  escape(address);
}

void memory::escape(const value& pointer) {
  if (stack_array* const array = array_at(pointer)) array->escape();
}

void memory::note_lookup_by_shuffle(const value& entry) {
  if (entry.copy_of == none) return;
  access& read = out_.accesses[entry.copy_of];
  read.staged |= read.loop == none;
}

/// Marks the reads whose entries are copied to shared memory. A store that keeps overwriting one
/// address is not such a copy.
void memory::mark_staged() {
  for (const auto& [read, store] : copies_) {
    const store_history& seen = stores_.at(store);
    if (!seen.again || seen.moves) out_.accesses[read].staged = true;
  }
  for (const auto& [later, earlier] : std::views::reverse(linked_reads_)) {
    if (out_.accesses[later].staged) out_.accesses[earlier].staged = true;
  }
}

void memory::finish() {
  mark_staged();
  for (const auto* const arrays : {&replaced_, &arrays_}) {
    for (const stack_array& array : *arrays) {
      if (const std::optional<stack_table> table = array.as_table())
        out_.stack_tables.push_back(*table);
      if (const auto [place, table] = array.permutation(); table != none)
        out_.permuted_arrays.push_back({number_of(place), table});
    }
  }
}

}  // namespace onchip::cli::dataflow
