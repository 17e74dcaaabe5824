// The prefixes and alphabets of providers' tokens are those that Gitleaks 8.30 lists. The lengths are shorter than the
// real ones, so that a token is masked while it is still being typed, and after a provider has lengthened it.
#include <algorithm>
#include <array>

#include "context_builder/secrets/findings.h"
#include "context_builder/text/regex.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
const Regex& provider_tokens() {
  static const Regex tokens(R"(
    (?: (?<! [A-Za-z0-9] ) | (?<= \\[nrt] ) | (?<= %[0-9A-F]{2} ) )
    (?: (?: gh[pousr]_ | sm_[aps]at_ | [sr]k_(?:live|test|prod)_ | shp(?:at|ca|pa|ss)_ | whsec_ | xkeysib- | sntry[su]_
          | lin_api_ | do[opr]_v1_ | shippo_(?:live|test)_ | FLWSECK(?:_TEST)?- | AGE-SECRET-KEY-1 )
        [A-Za-z0-9]{10} [\w+/=-]*
      | (?: github_pat_ | gl(?:pat|dt|ft|rt|ptt|cbt|oas|imt|soat|ffct|agent)- | GR1348941 | glsa_ | glc_ | xox[abeoprs][-.]
          | xapp-\d | sk-(?:ant|proj|svcacct|admin|or)- | pscale_(?:tkn|oauth|pw)_ | pypi-Ag | PMAK- | HRKU- | sq0(?:atp|csp)-
          | duffel_(?:test|live)_ | dp\.(?:pt|st|sa)\. | dt0c01\. | ops_eyJ | fio-u- | tk-us- | s-s4t2 | sha256~ | GOCSPX-
          | ya29\. | AIza | hv[bs]\. | fo1_ | fm[12][ar]?_ | NR(?:AK|II|JS)- | dckr_pat_ | bedrock-api-key- | CLOJARS_ )
        (?= [\w+/=.-]{0,64}? [A-Z0-9] ) [\w+/=-]{10} (?: \.? [\w+/=-] )*+
      | (?: hf_ | api_org_ | npm_ | pnu_ | ntn_ | rdme_ | rubygems_ | sgp_ | gsk_ | r8_ | sbp_ | pul- | pplx- | ico- | p8e-
          | xai- | sk- | key- | AKCp | cmVmd | EZ[AT]K | EAA[AMC] | LTAI | ABSK | eyJrIjoi | ZXlKaGJHY2lPaU | AQVN | ATATT3 )
        (?: [A-Za-z0-9]{20} ) [\w+/=-]*
      | (?: A[KS]IA | ABIA | ACCA | A3T[A-Z0-9] ) (?! [A-Z0-9]{9} EXAMPLE ) [A-Z0-9]{12,16} \b
      | eyJ [\w-]{10,1000}+ \. ey [\w-]{8,}+ (?: \. [\w-]*+ )?                  # A JSON web token.
      | SG\. [\w-]{16,64}+ \. [\w-]++
      | (?: SK | dapi ) [0-9a-f]{32} \b | [0-9a-f]{32} -us \d+
      | A3- [A-Z0-9]{6} - [A-Z0-9-]{20,} | API- [A-Z0-9]{26} | 4b1d [A-Za-z0-9]{38} \b | v1\.0- [0-9a-f]{24} - [0-9a-f]+
      | pat [A-Za-z0-9]{14} \. [0-9a-f]{32,} | [ps]at\. [\w-]{22} \. [A-Za-z0-9]{24} \. [A-Za-z0-9]+
      | [A-Za-z0-9]{14} \.atlasv1\. [\w=-]+ | [A-Za-z0-9]{6} _ [A-Za-z0-9]{29} _mmk | [\w~.]{3} \d Q~ [\w~.-]{31,34}
      | (?<= \d{8}: ) [\w-]{35} \b ) )");
  return tokens;
}

// Most of a source file is short words, on which the long pattern need not be tried.
void find_tokens(std::string_view text, Findings& findings) {
  constexpr std::size_t shortest = 14;
  static constexpr std::array<bool, 256> in_token = [] {
    std::array<bool, 256> table{};
    std::copy_n(support::word_bytes.begin(), 128, table.begin());
    for (const unsigned char byte : std::string_view("-.~+/=")) table[byte] = true;
    return table;
  }();
  const auto is_in_token = [&](std::size_t at) { return in_token[static_cast<unsigned char>(text[at])]; };
  for (std::size_t start = 0; start + shortest <= text.size();) {
    std::size_t first = start + shortest;
    while (first > start && is_in_token(first - 1)) --first;
    if (first > start) {
      start = first;
      continue;
    }
    std::size_t end = start + shortest;
    while (end < text.size() && is_in_token(end)) ++end;
    while (const auto token = provider_tokens().find(text.substr(0, end), start)) {
      findings.values.push_back(token->whole);
      start = end_in(text, token->whole);
    }
    start = end + 1;
  }
}
}  // namespace

void find_known_formats(std::string_view text, Findings& findings) {
  // Apart, each starts with fixed bytes, which PCRE2 looks for at gigabytes a second. The group is the secret.
  static const std::array in_context = {
      Regex(R"( :// [^\s/:@"'`]{0,128} : (?! \d+ [/?] ) ( [^\s"'`@]{1,256} (?: @ [^\s"'`@/]{1,64} )* ) @ )"),
      Regex(R"( :// (?: ( [0-9a-f]{32,} ) @ | (?| hooks\.slack\.com/\w+/ | (?:\w+\.)?discord(?:app)?\.com/api/webhooks/
                        | (?: [\w-]+\.webhook | outlook )\.office\.com/webhook\w*/ | hooks\.zapier\.com/hooks/catch/ )
                      \K [\w/@-]{8,} ) )"),
      Regex(R"( : ( [^\s"'`:]{1,128} ) @ (?: tcp | unix ) \( )"),  // Go's MySQL driver.
      Regex(R"( Bearer \ (?= [\w.~+/-]* \d ) ( [\w.~+/-]{12,} =* ) )"),
      Regex(
          R"( uthorization ["'\]]* [\ \t]* [:=,>]+ [\ \t]* ["'`]? (?i: Basic | Token | Bearer ) \ ( [\w.~+/-]{8,} =* ) )"),
      Regex(R"( curl \b (?: [^\n] | \\\n ){0,300}? \s (?: -u | --user ) [\ =]? ["']? [^\s:"']* : ( [^\s"']+ ) )"),
      Regex(R"( mysql \w* \ (?: [^\n]{0,200}? \ )? -p ["']? ( [^\s"']+ ) )"),
      Regex(R"((?i) identified \ (?: with \ \w+ \ )? by \ ' ( [^'\n]+ ) )"),
      Regex(R"((?i) auth \ ? =? \ ? [([] ["'] [^"'\n]* ["'] , \ ? ["'] ( [^"'\n]+ ) )"),
      Regex(R"( (?: sshpass \ -p \ ? | SecureString \ ) ["']? ( [^\s"']+ ) )"),
      Regex(R"( echo \ ["']? \w+ : ( [^\s"']+ ) ["']? \ * \| \ * chpasswd )"),
      Regex(R"( sqlplus \ (?: -\w \ )* \w+ / ( [^\s@]+ ) )"),
      // The last argument of a call that takes credentials.
      Regex(
          R"( (?: ogin | Credentials? | getConnection | BasicAuth | authenticate | jwt\. (?: sign | verify | encode | decode ) )
                \( (?: [^(),\n"']{1,100}+ | , | " [^"\n]*+ " | ' [^'\n]*+ ' ){1,16}? , \ ? ["'] ( [^\s"']{4,} ) ["'] (?= \) | , \ ? [{a-z] ) )"),
      Regex(
          R"( Value \( " (?: \w+ \ )? ( [^\s"\\]{8,} ) ", \ forHTTPHeaderField: \ " [\w-]* (?: Authorization | Key | Token ) )"),
      Regex(R"( (?: Fernet | Wallet ) \( b? ["'] ( [\w=-]{32,} ) )"),
      Regex(R"( \. (?: infura\.io | alchemy\.com ) /v\d/ ( [\w-]{20,} ) )"),
      Regex(R"( "kty" [^{}]{0,1000}? " [dk] " : \ * " ( [\w-]{20,} ) )"),  // A JSON web key.
      Regex(R"( \$2 [aby] \$ \d\d \$ [\w./]{53} )"),                       // A bcrypt hash.
  };
  find_tokens(text, findings);
  for (const Regex& pattern : in_context) {
    pattern.for_each(text, [&](const Regex::Match& match) {
      if (!is_reference(match.group)) findings.values.push_back(match.group);
    });
  }
}
}  // namespace context_builder
