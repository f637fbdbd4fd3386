#include "kernels/check/operation.hpp"

namespace camlane::kernels {

std::size_t Operation::bytes_moved() const {
  const bool reads_only_a_part = settings.kind == Settings::Kind::crop;
  return input_count * payload_bytes(reads_only_a_part ? out : in) + payload_bytes(out);
}

std::vector<ImageView> Operation::views_with_tables(const std::vector<Picture>& inputs) const {
  std::vector<ImageView> views = views_of(inputs);
  for (const Picture& table : tables) views.push_back(table.view());
  return views;
}

std::vector<ImageView> views_of(const std::vector<Picture>& pictures) {
  std::vector<ImageView> views;
  views.reserve(pictures.size());
  for (const Picture& picture : pictures) views.push_back(picture.view());
  return views;
}

Picture result_of(const Operation& operation, const std::vector<Picture>& inputs, const Executor& on,
                  bool tight) {
  const Memory memory = on.is_cuda ? Memory::device : Memory::host;
  std::vector<Picture> copies;
  copies.reserve(inputs.size() + operation.tables.size());
  for (const Picture& input : inputs) copies.push_back(input.copy_to(memory));
  for (const Picture& table : operation.tables) copies.push_back(table.copy_to(memory));
  const Picture output(operation.out, memory, tight);
  operation.run(views_of(copies), output.view(), on);
  return output.copy_to(Memory::host);
}

Picture reference_result_of(const Operation& operation, const std::vector<Picture>& inputs) {
  const std::vector<ImageView> views = operation.views_with_tables(inputs);
  Picture output(operation.out);
  operation.reference(views, output.view());
  return output;
}

}  // namespace camlane::kernels
