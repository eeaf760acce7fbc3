// Built from templates/js by `make bundles`. Do not edit.
"use strict";(()=>{var UTF8=new TextDecoder("utf-8",{ignoreBOM:true});function fromMessagePack(buffer){const view=new DataView(buffer);let end=0;
const take=bytes2=>{end+=bytes2;return end-bytes2};const uint8=()=>view.getUint8(take(1));const uint16=()=>view.getUint16(
take(2));const uint32=()=>view.getUint32(take(4));const bytes=length=>new Uint8Array(buffer,take(length),length);const text=length=>UTF8.
decode(bytes(length));const array=length=>Array.from({length},value);const map=length=>Object.fromEntries(Array.from({length},
()=>array(2)));const finite=number2=>Number.isFinite(number2)?number2:null;const byTag=new Map([[192,()=>null],[194,()=>false],
[195,()=>true],[196,()=>bytes(uint8())],[197,()=>bytes(uint16())],[198,()=>bytes(uint32())],[202,()=>finite(view.getFloat32(
take(4)))],[203,()=>finite(view.getFloat64(take(8)))],[204,uint8],[205,uint16],[206,uint32],[207,()=>Number(view.getBigUint64(
take(8)))],[208,()=>view.getInt8(take(1))],[209,()=>view.getInt16(take(2))],[210,()=>view.getInt32(take(4))],[211,()=>Number(
view.getBigInt64(take(8)))],[217,()=>text(uint8())],[218,()=>text(uint16())],[219,()=>text(uint32())],[220,()=>array(uint16())],
[221,()=>array(uint32())],[222,()=>map(uint16())],[223,()=>map(uint32())]]);function value(){const tag=uint8();if(tag<128)
return tag;if(tag<144)return map(tag-128);if(tag<160)return array(tag-144);if(tag<192)return text(tag-160);if(tag>=224)return tag-
256;const read=byTag.get(tag);if(!read)throw new Error(`a record has the unknown type 0x${tag.toString(16)}`);return read()}
return value()}var ARRAYS={uint8:Uint8Array,uint16:Uint16Array,int32:Int32Array,float32:Float32Array};var KEPT_FILES=48;var TIMEOUT_MILLISECONDS=12e4;
var pending=new Set;var isAdmin="admin"in document.documentElement.dataset;var label=({names,codes},row)=>names[codes[row]];
async function load(path){const script=document.createElement("script");const timer2=setTimeout(abandonLoads,TIMEOUT_MILLISECONDS);
let fail=()=>{};try{await new Promise((resolve,reject)=>{script.onload=resolve;script.onerror=fail=()=>reject(new Error(
`${path} cannot be loaded`));pending.add(fail);script.src=path;document.head.append(script)});if(script.value===void 0)throw new Error(
`${path} is damaged`);return await unpacked(script.value)}finally{clearTimeout(timer2);pending.delete(fail);script.remove()}}
function abandonLoads(){window.stop();for(const fail of pending)fail()}async function unpacked(value){if(value?.constructor!==
Object)return value;if(typeof value.packed==="string"){const stream=new Blob([fromBase64(value.data)]).stream().pipeThrough(
new DecompressionStream("deflate"));const content=new Response(stream);if(value.packed==="json")return content.json();const buffer=await content.
arrayBuffer();return value.packed==="msgpack"?fromMessagePack(buffer):new ARRAYS[value.packed](buffer)}const nested=Object.
keys(value).filter(key=>value[key]?.constructor===Object);const values=await Promise.all(nested.map(key=>unpacked(value[key])));
return Object.assign(value,Object.fromEntries(nested.map((key,n)=>[key,values[n]])))}function fromBase64(text){if("fromB\
ase64"in Uint8Array)return Uint8Array.fromBase64(text);const binary=atob(text);const bytes=new Uint8Array(binary.length);
for(let n=0;n<bytes.length;n++)bytes[n]=binary.charCodeAt(n);return bytes}var Generation=class{#files=new Map;constructor(name){
this.name=name}file(name){const loading=this.#files.get(name)??load(`data/${this.name}/${name}.js`);this.#files.delete(name);
this.#files.set(name,loading);if(this.#files.size>KEPT_FILES)this.#files.delete([...this.#files.keys()][0]);loading.catch(
()=>this.#files.delete(name));return loading}status=()=>this.file("status");colours=()=>this.file("colours");squares=()=>this.
file("squares");index=()=>this.file("index");ids=()=>this.file("ids");words=()=>this.file("words");figures=()=>this.file(
"figures");advice=()=>this.file("advice");ended=()=>this.file("ended");nodes=()=>this.file("nodes");changes=()=>this.file(
"changes");reservations=()=>this.file("reservations");job=async number2=>{const job=await this.#record("jobs",number2,"J\
ob",{parts:"Part",tables:"Table",members:"Member"});const{sources,jobs,fields}=await this.index();const first=sources[jobs.
source.codes[number2]];const caveats=job.caveats<0?[]:await this.#row("caveats",first.caveats+job.caveats);job.caveats=caveats.
map(row=>named(fields.Caveat,row));if(job.request>=0)job.request+=first.requests;return job};request=async job=>job.request<
0?null:this.#record("requests",job.request,"Request",{asks:"Ask"});node=number2=>this.#record("nodes",number2,"Node",{gpus:"\
Gpu"});async#row(shards,number2){const{shard:shard2}=await this.index();return(await this.file(`${shards}-${Math.floor(number2/
shard2)}`))[number2%shard2]}async#record(shards,number2,type,lists){const{fields}=await this.index();const record=named(
fields[type],await this.#row(shards,number2));for(const[field,kind]of Object.entries(lists)){record[field]=record[field].
map(row=>named(fields[kind],row))}return record}};function named(fields,row){return Object.fromEntries(fields.map(([field,
usual],n)=>[field,n<row.length?row[n]:usual]))}function el(tag,attributes={},...children){const element=document.createElement(tag);for(const[name,value]of Object.entries(
attributes)){if(typeof value==="function")element.addEventListener(name,value);else if(value!==false&&value!==null)element.
setAttribute(name,value===true?"":String(value))}return fill(element,...children)}function fill(element,...children){element.
replaceChildren(...children.filter(Boolean));return element}function byId(id,_type){return document.getElementById(id)}function facts(rows){
const told=rows.filter(([,value])=>value);return el("dl",{class:"facts"},...told.flatMap(([name,...value])=>[el("dt",{},
name),el("dd",{},...value)]))}function muted(...children){return el("span",{class:"muted"},...children)}function swatch(shade){
return el("i",{class:"swatch","data-shade":shade})}function joined(items,separator=", "){return el("span",{},...items.filter(
Boolean).flatMap((item,n)=>n?[separator,item]:[item]))}function keepingFocus(replace){const id=document.activeElement?.id;
replace();if(id&&document.activeElement?.id!==id)document.getElementById(id)?.focus({preventScroll:true})}var UNKNOWN="unknown";var FORMATS=[0,1,2,3].map(digits=>new Intl.NumberFormat("en-US",{maximumFractionDigits:digits}));function isKnown(value){
return typeof value==="number"&&!Number.isNaN(value)}function number(value,digits=3){return isKnown(value)?FORMATS[digits].
format(value):UNKNOWN}function percent(ratio){return isKnown(ratio)?`${number(ratio*100,0)} %`:UNKNOWN}function count(value,noun){
return`${number(value)} ${noun}${value===1?"":"s"}`}function duration(seconds){if(!isKnown(seconds))return UNKNOWN;const whole=Math.max(Math.floor(seconds),0);if(whole<3600)
return whole<60?`${whole} s`:`${Math.floor(whole/60)} min`;const[large,unit,small,lesser]=whole<86400?[3600,"h",60,"min"]:
[86400,"d",3600,"h"];const rest=Math.floor(whole%large/small);return`${number(Math.floor(whole/large))} ${unit}${rest?` ${rest}\
 ${lesser}`:""}`}function size(bytes){if(!isKnown(bytes))return UNKNOWN;const power=Math.min(Math.floor(Math.log2(Math.max(bytes,1))/10),
5);return`${number(bytes/1024**power,1)} ${["B","KiB","MiB","GiB","TiB","PiB"][power]}`}function sizeAndPeak(now,peak){if(!isKnown(
peak))return size(now);return isKnown(now)?`${size(now)}, peak ${size(peak)}`:`peak ${size(peak)}`}function moment(seconds,parts={
dateStyle:"medium",timeStyle:"short"}){return isKnown(seconds)?new Date(seconds*1e3).toLocaleString("en-GB",parts):UNKNOWN}
function shortId(id){return id.replace(/^([\d.]+(?=#)|[^.#]+)[^#]*(#[^#]+)(?:#\d+)?$/,"$1$2")}var CHOICE=/(?:\[[^\]]*\]|[^,])+/g;var STEP=/^(\d[\d_+]*)\.(?:batch|extern|interactive)$/;var SPAN=/[[,](\d+)(?:-(\d+)(?::([1-9]\d*))?)?/g;
function patternTest(value){return anyChoice(value,choice=>rangedTest(choice,source=>`^${source}$`))}function idTest(value){
return anyChoice(value,choice=>{const[,host="",domain="",rest=choice]=/^([^.#*[]+)(\.[^#*[]+)?(#.*)$/.exec(choice)??[];const place=host&&
escaped(host)+(domain?`(?:${escaped(domain)})?`:"(?:\\.[^#]*)?");return rangedTest(rest,source=>`(?:^|/|^[^#]*#)${place}${source}\
(?:$|[#/]|\\.\\d+(?:#|$))`)})}function aliasTest(value){return anyChoice(value,choice=>{const whole=patternTest(choice);
const[,stem,task]=/^(.*\D)(\d+)$/.exec(choice)??[];const covers=([,first,last=first,step2="1"])=>+first<=+task&&+task<=+last&&
(+task-+first)%+step2===0;return alias=>alias!==""&&(alias===choice||whole(alias)||Boolean(task)&&alias.startsWith(`${stem}\
[`)&&[...alias.matchAll(SPAN)].some(covers))})}function choices(value){return value.match(CHOICE)??[]}function escaped(text){
return text.replace(/[\\^$.*+?()[\]{}|]/g,"\\$&")}function anyChoice(value,testOf){const tests=choices(value).map(choice=>testOf(
choice.replace(STEP,"$1")));return tests.length===1?tests[0]:name=>tests.some(test=>test(name))}function rangedTest(choice,anchored){
const pieces=choice.split(/\[([\d\s,-]+)\]/);const source=pieces.map((piece,n)=>n%2?"(\\d+)":escaped(piece).replace(/(\\\*)+/g,
".*")).join("");const pattern=new RegExp(anchored(source),"i");const ranges=pieces.filter((_,n)=>n%2).map(list=>list.split(
",").map(range=>range.trim().split("-")));const within=(digits,[low,high=low])=>+low<=+digits&&+digits<=+high&&digits===
String(+digits).padStart(low.length,"0");return name=>{const found=pattern.exec(name);return found!==null&&ranges.every(
(list,n)=>list.some(range=>within(found[n+1],range)))}}var TYPING_PAUSE_MILLISECONDS=1500;var seen=new Map;function setting(name){return new URLSearchParams(location.hash.slice(
1)).get(name)??""}function isOn(name){return!["","0","false","no","off"].includes(setting(name).toLowerCase())}function change(changes,{
replace=false,step:step2="",quietly=false}={}){const all={...Object.fromEntries(new URLSearchParams(location.hash.slice(
1))),...changes};const next=address(location.href.split("#")[0],all);if(next===location.href)return;if(replace||step2&&step2===
history.state)history.replaceState(history.state,"",next);else history.pushState(step2,"",next);if(quietly)for(const[name,
value]of Object.entries(changes))seen.set(name,value);else dispatchEvent(new PopStateEvent("popstate"))}function onChange(name,react){
seen.set(name,setting(name));addEventListener("popstate",()=>{if(seen.get(name)!==setting(name))react();seen.set(name,setting(
name))})}function address(page,settings){const hash=new URLSearchParams(Object.entries(settings).filter(([,value])=>value)).
toString();return hash?`${page}#${hash}`:page}function query(values){const terms=Object.entries(values).map(([field,value])=>`${field}\
:${/^[\w.@-]+$/.test(value)?value:JSON.stringify(value)}`);return terms.join(" ")}var jobAddress=(source,id)=>address("j\
ob.html",{source,id});var nodeAddress=(name,source="")=>address("node.html",{name,source});var jobLink=(source,id,text)=>el(
"a",{href:jobAddress(source,id)},text||shortId(id));var nodeLink=(name,source)=>el("a",{href:nodeAddress(name,source)},name);
var jobsLink=(values,text)=>el("a",{href:address("jobs.html",{q:query(values)})},text);function bindSearch(input){let[began,lastKey,timer2]=[0,0,0];const send=()=>{clearTimeout(timer2);change({q:input.value},
{step:`search ${began}`})};input.value=setting("q");input.addEventListener("input",()=>{if(Date.now()-lastKey>TYPING_PAUSE_MILLISECONDS)
began=Math.max(Date.now(),began+1);lastKey=Date.now();clearTimeout(timer2);timer2=setTimeout(send,100)});input.addEventListener(
"change",()=>{send();lastKey=0});onChange("q",()=>{if(input.value===setting("q"))return;clearTimeout(timer2);input.value=
setting("q");lastKey=0})}var KEPT_FILES2=120;var files=new Map;function file(name,read){const loading=files.get(name)??load(`ended/${name}.js`).then(
read);files.delete(name);files.set(name,loading);if(files.size>KEPT_FILES2)files.delete([...files.keys()][0]);loading.catch(
()=>files.delete(name));return loading}function shard(ended,part,number2){return file(`${part.name}-${number2}`,({jobs,shared,
rest})=>{const named2=row=>ended.fields.map((field,n)=>[field,ended.shared.includes(n)?shared[row[n]]:row[n]]);return{jobs:jobs.
map(named2).map(Object.fromEntries),rest}})}async function where(ended,test){const indexes=await Promise.all(ended.parts.
map(part=>file(`${part.name}-ids`)));const found=ended.parts.flatMap((part,n)=>indexes[n].flatMap((rows,number2)=>rows.some(
test)?shard(ended,part,number2):[]));return sifted(await Promise.all(found),job=>test([job.id,job.alias??"",job.batch]))}
function sifted(shards,keep){const jobs=shards.flatMap(each=>each.jobs.filter(keep)).sort((a,b)=>b.ended-a.ended);return{
jobs,rest:shards.flatMap(each=>each.rest.filter(keep))}}function meanings(name){const[short,ranged]=[idTest(name),aliasTest(
name)];const digits=/^\d+/.exec(name.split("#")[1]??name)?.[0]??"";const plain=!/[*,]/.test(name);return[([id])=>id===name,
([,alias])=>alias===name||plain&&alias.includes("[")&&alias.startsWith(digits)&&ranged(alias),([id,,batch])=>batch===name||
plain&&(id.includes(digits)&&short(id)||batch.includes(digits)&&short(batch))]}async function findEnded(ended,name,source){
for(const[n,test]of name?meanings(name).entries():[]){const{jobs,rest}=sifted([await where(ended,test)],job=>!source||job.
source===source);const namesakes=jobs.every(job=>job.source===jobs[0].source&&(n<2||job.id===jobs[0].id));if(jobs.length)
return{jobs,rest,namesakes}}return{jobs:[],rest:[],namesakes:false}}async function ofUser(ended,name){const letters=[...name.split("@")[0].replace(/[^A-Za-z0-9]/g,"").toLowerCase()];const number2=letters.
reduce((sum,letter)=>(sum*31+letter.charCodeAt(0))%1000003,0);const parts=ended.parts.filter(part=>part.until>ended.week);
const shards=await Promise.all(parts.map(part=>shard(ended,part,number2%part.shards)));const week=sifted(shards,job=>job.
ended>=ended.week);const exact=sifted([week],job=>job.user===name);if(exact.jobs.length||exact.rest.length)return exact;
return sifted([week],({user})=>[user,user.split("@")[0]].some(each=>each.toLowerCase()===name.toLowerCase()))}function onlyValue(text,field){
const rest=text.replace(/(^|\s)source:("(?:[^"\\]|\\.)*"|\S+)/i,"").trim();const[,quoted,plain=""]=new RegExp(`^(?:${field}\
:)?(?:("(?:[^"\\\\]|\\\\.)*")|([^\\s:"]+))$`,"i").exec(rest)??[];try{return quoted?JSON.parse(quoted):plain}catch{return""}}
async function offerJob(generation,text,anyName){const name=onlyValue(text,"job");if(!anyName&&!/^\d|[#/]/.test(name))return null;
const{jobs,namesakes}=await findEnded(await generation.ended(),name,"");if(!jobs.length)return null;const[{source,id,alias,
user,outcome}]=jobs;if(!namesakes){return el("a",{href:address("job.html",{id:name,ended:"all"})},`List ${count(jobs.length,
"ended job")}`)}const href=address("job.html",{source,id,ended:String(jobs[0].ended)});return el("a",{href},`Open the en\
ded job ${alias??shortId(id)} (${user}, ${outcomeWord(outcome)})`)}async function offerUser(generation,text){const name=onlyValue(
text,"user");const[job]=name?(await ofUser(await generation.ended(),name)).jobs:[];return job?jobsLink({user:job.user},`\
List the ended jobs of ${job.user}`):null}function outcomeWord(outcome){return{timeout:"timed out",node_failure:"lost wi\
th a node"}[outcome]??outcome.replaceAll("_"," ")}var root=document.documentElement;var shown=new WeakMap;function follow(show){let current="";let pause=5;let busy=false;
let timer2=0;async function adopt(name){const generation=new Generation(name);const status=await generation.status();if(status.
code!==root.dataset.code)return location.reload();pause=Math.min(Math.max(status.interval/10,1),30);await show(generation);
current=root.dataset.generation=name;root.dataset.ready=""}async function poll(known){if(busy)return;busy=true;clearTimeout(
timer2);let wait=0;try{const name=known??await load(`data/current.js?${Date.now()}`);if(name!==current)await adopt(name);
wait=pause}catch(error){console.warn(error);wait=known?0:pause}busy=false;timer2=setTimeout(()=>poll(),wait*1e3)}document.
addEventListener("visibilitychange",()=>document.hidden||poll());setInterval(showAges,1e3);showAges();poll(root.dataset.
generation)}function showFragments(fragments,tab){keepingFocus(()=>{for(const[id,html]of Object.entries(fragments)){const element=byId(
id);if(shown.get(element)===html)continue;const wasOpen=element.querySelector("details[open]");element.innerHTML=html;element.
querySelector("details")?.toggleAttribute("open",Boolean(wasOpen));shown.set(element,html)}});for(const link of byId("ta\
bs").querySelectorAll("a"))link.ariaCurrent=link.dataset.tab===tab?"page":null;showAges()}function showAges(){const now=Date.
now()/1e3;for(const time of document.querySelectorAll("time")){const age=now-Date.parse(time.dateTime)/1e3;const text=age<
-120?`at ${time.title}`:age<60?"just now":`${duration(age)} ago`;if(time.textContent!==text)time.textContent=text}for(const notice of byId(
"notices").querySelectorAll("p"))notice.hidden=now<Number(notice.dataset.from??0);root.toggleAttribute("data-stale",Boolean(
byId("notices").querySelector("p:not([hidden])")))}var made=new WeakMap;var Strip=class _Strip{static of(packed,colours){const strip=made.get(packed)??new _Strip(packed,colours);
made.set(packed,strip);return strip}constructor({perNode,millis,shade,estimated,excused,flagged,model},{states,named:named2}){
this.length=millis.length;this.states=states;this.millis=millis;this.shade=shade;this.estimated=estimated;this.excused=excused;
this.flagged=flagged;this.model=model;this.first=new Int32Array(perNode.length+1);this.node=new Int32Array(this.length);
this.start=new Int32Array(this.length);this.state=new Uint8Array(this.length);const[busy,idle,unclaimed]=["busy","idle",
"unclaimed"].map(name=>named2.indexOf(name));for(let node=0,run=0;node<perNode.length;node++){for(let end=run+perNode[node],
at=0;run<end;at+=millis[run++]){this.node[run]=node;this.start[run]=at;this.state[run]=shade[run]<states.length?shade[run]:
shade[run]===unclaimed?idle:busy}this.first[node+1]=run}}runsOf(node){return Array.from({length:this.first[node+1]-this.
first[node]},(_,n)=>this.first[node]+n)}runsOn(node,square){const runs=this.runsOf(node);const last=runs[runs.length-1];
const lastSquare=Math.ceil((this.start[last]+this.millis[last])/1e3)-1;return runs.filter(run=>{const from=Math.min(Math.
floor(this.start[run]/1e3),lastSquare);return from===square||from<square&&square*1e3<this.start[run]+this.millis[run]})}stateMask(...names){
return Uint8Array.from(this.states,state=>Number(names.includes(state)))}};function jobsOn(links,runs){return[...new Set(
runs.flatMap(run=>[links.job[run],...links.sharers[run]??[]]))].filter(job=>job>=0)}var PAGE=100;var natural=new Intl.Collator("en",{numeric:true}).compare;var lengths=new Map;function table(name,all,rows,{
sort="",fixed=false,csv=false,stacked=false,page=PAGE,total}={}){const columns=all.filter(column=>!column.csvOnly);const columnOf=order=>columns.
find(column=>column.title===order.replace(/^-/,""));const box2=el("div");const key=`sort-${name}`;function draw2(){const order=columnOf(
setting(key))?setting(key):sort;const descending=order.startsWith("-");const by=columnOf(order);const sorted=by?sortedBy(
rows,by,descending):rows;const length=lengths.get(name)??page;const header=(column,n)=>{const click=()=>{const down=column===
by?!descending:Boolean(column.format);change({[key]:(down?"-":"")+column.title},{quietly:true,replace:true});keepingFocus(
draw2)};const direction=column===by&&(descending?"descending":"ascending");const title=fixed?column.title:el("button",{type:"\
button",id:`${key}-${n}`,click},column.title);return el("th",{scope:"col",class:column.format?"number":null,"aria-sort":direction},
title)};const more=()=>{lengths.set(name,length+PAGE*4);keepingFocus(draw2)};const body=sorted.slice(0,length).map(row=>el(
"tr",{},...columns.map(column=>cell(column,row))));const foot=[rows.length>length&&`${number(length)} of ${number(rows.length)}\
 rows`,rows.length>length&&el("button",{type:"button",id:`more-${name}`,click:more},"Show more"),csv&&el("button",{type:"\
button",click:()=>save(name,all,sorted,total)},"Save as CSV")];const sums=total&&columns.slice(1).map(column=>cell(column,
total));const grid=el("table",{class:stacked&&"stacked"},el("thead",{},el("tr",{},...columns.map(header))),el("tbody",{},
...body),sums&&el("tfoot",{},el("tr",{},el("th",{scope:"row"},`total of ${number(rows.length)}`),...sums)));fill(box2,el(
"div",{class:"scroller",tabindex:0},grid),foot.some(Boolean)&&el("div",{class:"table-foot"},...foot))}draw2();return box2}
function cell(column,row){const value=column.value(row);const unknown=column.format&&!isKnown(value);const text=column.format?
column.format(value):String(value??"");const classes=[column.format&&"number",unknown&&"muted",column.prose&&"prose",column.
wrap&&"wrap"].filter(Boolean);return el("td",{class:classes.join(" ")||null,"data-title":column.title},column.cell?column.
cell(row):text)}function sortedBy(rows,column,descending){const sign=descending?-1:1;const values=rows.map(column.value);
const keys=column.format&&Float64Array.from(values,value=>sign*Number(value??Number.NaN)).map(key=>Number.isNaN(key)?Number.
MAX_VALUE:key);const order=Uint32Array.from(rows.keys());order.sort((a,b)=>(keys?keys[a]-keys[b]:sign*natural(String(values[a]),
String(values[b])))||a-b);return Array.from(order,n=>rows[n])}function save(name,columns,rows,total){const header=columns.
map(({title,unit})=>csvCell(unit?`${title} (${unit})`:title));const lines=[header,...rows.map(row=>columns.map(column=>csvCell(
column.value(row))))];if(total)lines.push([csvCell("total"),...columns.slice(1).map(column=>csvCell(column.value(total)))]);
const href=URL.createObjectURL(new Blob(["\uFEFF",lines.join("\r\n"),"\r\n"],{type:"text/csv"}));el("a",{href,download:`${name}\
.csv`}).click();setTimeout(()=>URL.revokeObjectURL(href),6e4)}function csvCell(value){if(typeof value!=="string")return isKnown(
value)?String(Number(value.toFixed(4))):"";return`"${value.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g,"'").
replaceAll('"','""')}"`}function meanEfficiency(jobs,{jobs:{judged,efficiency:efficiency2}}){let[used,held]=[0,0];for(const job of jobs){if(judged[job]>
0)[used,held]=[used+judged[job]*efficiency2[job],held+judged[job]]}return used/held}function efficiencyOn(runs,{millis},{
jobs:{judged,efficiency:efficiency2},cores},only){let used=0;let held=0;const add=(job,run)=>{if(job<0||!(judged[job]>0)||
!cores.measured?.[run]||only?.[job]===0)return;used+=millis[run]*efficiency2[job];held+=millis[run]};for(const run of runs){
add(cores.job[run],run);if(run in cores.sharers)for(const job of cores.sharers[run])add(job,run)}return used/held}function asTable({strip,order,group,groupNames,index,links,names,squares:squares2,unit,view},lit,nodes){const rows=[];const present=new Set;
for(const run of lit?order.filter(each=>lit[each]):order){const[name,node]=[groupNames[group[run]],names?strip.node[run]:
-1];if(rows.at(-1)?.group!==name||rows.at(-1)?.node!==node){rows.push({group:name,node,runs:[],counts:new Float64Array(strip.
states.length)})}rows[rows.length-1].runs.push(run);rows[rows.length-1].counts[strip.state[run]]+=strip.millis[run]/1e3;
present.add(strip.state[run])}const columns=[{title:"group",value:row=>row.group},{title:`${unit}s`,value:row=>row.counts.
reduce((a,b)=>a+b),format:number}];for(const[state,title]of strip.states.entries()){if(present.has(state))columns.push({
title,value:row=>row.counts[state],format:number})}const failing=new Set(squares2.nodes.failing);const crossed=row=>new Set(
row.runs.map(run=>strip.node[run]).filter(node=>failing.has(node))).size;if(failing.size)columns.push({title:"failing no\
des",value:crossed,format:number});if(names){const cell2=({node})=>nodeLink(names[node],label(squares2.nodes.source,node));
columns.unshift({title:"node",value:row=>names[row.node],cell:cell2})}if(index&&links){columns.push({title:"CPU efficien\
cy",value:row=>view==="gpu"?meanEfficiency(jobsOn(links,row.runs),index):efficiencyOn(row.runs,strip,index),format:percent})}
if(index&&nodes){const reason=({node})=>{const{outage,noted}=nodes.troubles[nodes.trouble[node]]??{};return[outage?.reason,
noted?.reason].filter(Boolean).join("; ")};columns.push({title:"memory",value:row=>nodes.memory[row.node],format:size,unit:"\
bytes"});if(view!=="gpu")columns.push({title:"GPUs",value:row=>nodes.gpus.total[row.node],format:number});columns.push({
title:"reason",value:reason})}return table("wall",columns,rows,{csv:true})}var pointed="";function onAttention(redraw){const point=target=>{const id=target instanceof Element&&target.closest("#at\
tention li a")?.id||"";if(id===pointed)return;pointed=id;redraw()};const list=byId("attention");for(const type of["point\
erover","focusin"])list.addEventListener(type,({target})=>point(target));list.addEventListener("pointerleave",()=>point(
null));addEventListener("pagehide",()=>point(null));list.addEventListener("focusout",({relatedTarget})=>point(relatedTarget))}
function pointedRuns({strip,order,index,links}){const{nodes,user}=document.getElementById(pointed)?.dataset??{};if(!nodes&&
user===void 0)return null;const lit=new Uint8Array(strip.length);for(const node of nodes?nodes.split(",").map(Number):[])
lit.fill(1,strip.first[node],strip.first[node+1]);if(user!==void 0&&index&&links){const[{names,codes},{finding}]=[index.
jobs.user,index.jobs];const code=names.indexOf(user);const wastes=job=>codes[job]===code&&finding[job]>0;for(let run=0;run<
lit.length;run++)lit[run]=Number(wastes(links.job[run]));for(const run of Object.keys(links.sharers))lit[+run]=Number(jobsOn(
links,[+run]).some(wastes))}return order.some(run=>lit[run])?lit:null}function nodeKey({scene,node},tile){const{source,home}=scene.squares.nodes;const row=node[tile];if(row===void 0)return"";
if(isAdmin)return scene.names?`${label(source,row)}/${scene.names[row]}`:"";let before=0;for(let other=0;other<row;other++)
if(home.codes[other]===home.codes[row])before++;return`${label(home,row)}/${before}`}function tileOfNode({scene,node},key,near){
const{source,home}=scene.squares.nodes;const counts=new Int32Array(home.names.length);const row=isAdmin?scene.names?.findIndex(
(name,each)=>key.endsWith(name)&&key===`${label(source,each)}/${name}`):home.codes.findIndex(code=>key===`${home.names[code]}\
/${counts[code]++}`);const tiles=[node.indexOf(row??-1,near),node.lastIndexOf(row??-1,near)].filter(tile=>tile>=0);return tiles.
sort((a,b)=>Math.abs(a-near)-Math.abs(b-near))[0]??null}function bookmark(layout,{x,y}){const spot=layout.at(x,y);if(!spot)
return null;const tile=layout.tileOf[spot.run];return{node:nodeKey(layout,tile),tile,square:(y-layout.y[tile])*layout.width[tile]+
x-layout.x[tile]}}function cellOf(layout,noted){const tile=noted.node?tileOfNode(layout,noted.node,noted.tile):noted.tile;
if(tile===null||!layout.size[tile])return null;const[square,width]=[Math.min(noted.square,layout.size[tile]-1),layout.width[tile]];
return{x:layout.x[tile]+square%width,y:layout.y[tile]+Math.floor(square/width)}}var ZOOM_STEP=1.6;var DRAG=6;var ARROWS={ArrowLeft:[-1,0],ArrowRight:[1,0],ArrowUp:[0,-1],ArrowDown:[0,1]};var ZOOMS={"+":ZOOM_STEP,
"=":ZOOM_STEP,"-":1/ZOOM_STEP,0:0};function listenToPointers(stage2,on){const{canvas}=stage2;const down=new Map;let travelled=0;
const move=(...how)=>{stage2.move(...how);on.point(null);on.moved()};canvas.addEventListener("pointerdown",event=>{if(event.
button>1)return;travelled=down.size?DRAG:0;down.set(event.pointerId,{x:event.x,y:event.y});canvas.setPointerCapture(event.
pointerId)});canvas.addEventListener("pointermove",event=>{const last=down.get(event.pointerId);if(!last)return on.point(
stage2.cellAt(event));const[other]=[...down.values()].filter(point=>point!==last);const by={x:event.x-last.x,y:event.y-last.
y};down.set(event.pointerId,{x:event.x,y:event.y});travelled+=Math.hypot(by.x,by.y);if(other)move(distance(event,other)/
distance(last,other),other);else if(travelled>=DRAG)move(1,event,by)});canvas.addEventListener("pointerup",event=>{if(!down.
delete(event.pointerId)||travelled>=DRAG)return;const cell2=stage2.cellAt(event);if(event.pointerType==="touch")on.tap(cell2);else
on.open(cell2,event.ctrlKey||event.metaKey||event.button===1)});canvas.addEventListener("pointercancel",event=>down.delete(
event.pointerId));canvas.addEventListener("pointerleave",event=>event.pointerType==="touch"||on.point(null));addEventListener(
"pointerdown",({target})=>{if(target instanceof Element&&!target.closest("canvas, #tooltip"))on.point(null)});document.getElementById(
"tooltip")?.addEventListener("click",()=>on.point(null));addEventListener("scroll",()=>document.querySelector("#tooltip[\
data-pinned]:not([hidden])")&&on.point(null));canvas.addEventListener("wheel",event=>{event.preventDefault();const pixels2=event.
deltaY*(event.deltaMode?30:1);move(Math.exp(-pixels2/(event.ctrlKey?100:400)),event,{x:-event.deltaX,y:0})})}function listenToKeys(stage2,on){
let noted=null;stage2.canvas.addEventListener("blur",()=>noted&&on.point(null));stage2.canvas.addEventListener("keydown",
event=>{const[arrow,zoom,layout]=[ARROWS[event.key],ZOOMS[event.key],stage2.layout];if(!layout?.node.length||event.ctrlKey||
event.metaKey||event.altKey)return;let cursor=noted&&cellOf(layout,noted);if(arrow){cursor=cursor?step(layout,cursor,arrow,
event.shiftKey):{x:layout.x[0],y:layout.y[0]};reveal(stage2,cursor)}else if(zoom!==void 0)stage2.move(zoom,cursor?stage2.
pointOf(cursor):void 0);else if(event.key==="Enter"&&cursor)on.open(cursor,false);else if(event.key==="Escape")cursor=null;else
return;event.preventDefault();noted=cursor&&bookmark(layout,cursor);on.point(cursor);on.moved()})}function step({cells,columns,
tileOf},from,[across,down],byNode){const start=from.y*columns+from.x;const stops=cell2=>cells[cell2]>=0&&!(byNode&&tileOf[cells[cell2]]===
tileOf[cells[start]]);const stride=across+down*columns;for(let cell2=start+stride;cell2>=0&&cell2<cells.length;cell2+=stride){
if(stops(cell2))return{x:cell2%columns,y:Math.floor(cell2/columns)}}return from}function reveal(stage2,cell2){const[{x,y},
box2]=[stage2.pointOf(cell2),stage2.canvas.getBoundingClientRect()];const back=(at,low,high)=>Math.max(low+60-at,0)+Math.
min(high-60-at,0);stage2.move(1,void 0,{x:back(x,box2.left,box2.right),y:back(y,box2.top,box2.bottom)})}var distance=(a,b)=>Math.
max(Math.hypot(a.x-b.x,a.y-b.y),1);var FRAME_MILLISECONDS=200;var NEAR=600;var slider=byId("moment",HTMLInputElement);var button=byId("play");var frames=[];
var playing=false;var timer=0;function chosenFrame(kept){const at=Number(setting("at"));return at&&kept.length?kept.reduce(
(best,time)=>Math.abs(time-at)<Math.abs(best-at)?time:best):0}function frameNotice(shown2){const at=Number(setting("at"));
if(at===0||Math.abs(at-shown2)<=NEAR)return[];const asked=Number.isNaN(new Date(at*1e3).getTime())?"that time":moment(at);
const instead=shown2?`the nearest, of ${moment(shown2)}`:"the present";return[el("strong",{},`No frame of ${asked} is ke\
pt. This is ${instead}. `)]}function showReplay(kept,shown2){frames=kept;const position=shown2?frames.indexOf(shown2):frames.
length;const text=shown2?moment(shown2,{weekday:"short",hour:"2-digit",minute:"2-digit"}):"now";Object.assign(slider,{max:frames.
length,value:position,ariaValueText:text});byId("shown").textContent=text;byId("replay").hidden=frames.length<2;document.
documentElement.toggleAttribute("data-past",shown2>0);clearTimeout(timer);setPlaying(playing&&shown2>0);if(playing)timer=
setTimeout(()=>goTo(position+1),FRAME_MILLISECONDS)}function bindReplay(){slider.addEventListener("input",()=>{setPlaying(
false);goTo(slider.valueAsNumber)});button.addEventListener("click",()=>{setPlaying(!playing);if(playing)goTo((slider.valueAsNumber+
1)%(frames.length+1))})}function goTo(position){change({at:String(frames[position]??"")},{step:"replay"})}function setPlaying(on){
playing=on;button.textContent=on?"Pause":"Play";if(!on)clearTimeout(timer)}var root2=document.documentElement;var USUAL={colour:"efficiency",palette:root2.dataset.palette??"classic",group:"home"};
var LEAST_TURN=2;var USUAL_TURN="30";var IN_FRAMES={colour:["efficiency"],group:["home","source","partition","site"]};var turn=0;
var turning={seconds:0,timer:0};function chosen(name,past=false){const options=[...byId(name,HTMLSelectElement)?.options??
[]];const value=setting(name);return options.some(option=>option.value===value)&&isOffered(name,value,past)?value:USUAL[name]}
var isOffered=(menu,value,past)=>!past||(IN_FRAMES[menu]?.includes(value)??true);function searchText(){return[setting("q"),
setting("state")&&`state:${setting("state")}`].filter(Boolean).join(" ")}function currentView({views}){const own=root2.dataset.
page??"wall";const others=Object.keys(views).filter(view=>view!==own&&!views[view].empty);return isOn("kiosk")?[own,...others][turn%
(others.length+1)]:own}function bindControls(zoom){const onClick=(id,action)=>byId(id).addEventListener("click",action);
for(const[name,usual]of Object.entries(USUAL)){const menu=byId(name,HTMLSelectElement);menu?.addEventListener("change",()=>change(
{[name]:menu.value===usual?"":menu.value}))}onClick("legend",({target})=>{const state=target.closest("button")?.dataset.
state;const picked=new Set(setting("state").split(",").filter(Boolean));if(state&&!picked.delete(state))picked.add(state);
change({state:[...picked].join(",")})});onClick("zoom-in",()=>zoom(ZOOM_STEP));onClick("zoom-out",()=>zoom(1/ZOOM_STEP));
onClick("zoom-fit",()=>zoom(0));onClick("as-table",()=>change({table:isOn("table")?"":"1"}));onClick("kiosk",()=>change(
{kiosk:"1",rotate:setting("rotate")||USUAL_TURN,zoom:"",table:"",at:""}));byId("tabs").addEventListener("click",event=>{
if(!isOn("kiosk"))return;event.preventDefault();change({kiosk:""})});const search=byId("search",HTMLInputElement);bindSearch(
search);addEventListener("keydown",event=>{if(event.key==="Escape"&&isOn("kiosk"))change({kiosk:""});if(event.key==="Ent\
er"&&event.target===search&&search.value===setting("q")){byId("matches").querySelector("a")?.click()}if(event.key==="/"&&
event.target!==search){event.preventDefault();search.focus()}});bindReplay()}function showControls({views},past,redraw){
for(const name of["colour","palette","group"]){const menu=byId(name,HTMLSelectElement);for(const option of menu?.options??
[])option.disabled=!isOffered(name,option.value,past);if(menu)menu.value=chosen(name,past)}root2.dataset.palette=chosen(
"palette");root2.toggleAttribute("data-kiosk",isOn("kiosk"));byId("as-table").ariaPressed=String(isOn("table"));for(const button2 of byId(
"legend").querySelectorAll("button")){button2.ariaPressed=String(setting("state").split(",").includes(button2.dataset.state??
""))}const carried=Object.fromEntries(["q","colour","palette","group","at"].map(name=>[name,setting(name)]));for(const link of byId(
"tabs").querySelectorAll("a")){const view=views[link.dataset.tab??""];if(view)link.href=address(view.address,carried)}const seconds=isOn(
"kiosk")&&Number(setting("rotate"))>0?Math.max(Number(setting("rotate")),LEAST_TURN):0;if(seconds===turning.seconds)return;
clearInterval(turning.timer);const next=()=>{turn++;redraw()};turn=0;turning={seconds,timer:seconds&&setInterval(next,seconds*
1e3)}}function inBands(groups,heightOf,room,lowest){const{columns,gap,above}=room;const headings=[];let bottom=0;for(const band of fill2(
groups,heightOf,room,lowest)){const last=band[band.length-1];const stretch=lowest?(columns+gap)/(last.x+last.width+gap):
1;const edges=[...band.map(({x})=>Math.floor(x*stretch)),columns+gap];const y=bottom+above;for(const[n,{group}]of band.entries()){
const width=edges[n+1]-edges[n]-gap;headings.push({group,x:edges[n],y,width});bottom=Math.max(bottom,y+heightOf(group,width))}}
return{headings,rows:Math.max(bottom-1,0)}}function fill2(groups,heightOf,{columns,gap,above,least},lowest){const bands=[];
let[x,height]=[0,0];for(const group of groups){const below=height+(lowest?1:above+heightOf(group,columns));if(!x||columns-
x<least||heightOf(group,columns-x)>=below){bands.push([]);[x,height]=[0,lowest]}height=Math.max(height,heightOf(group,columns-
x));const width=firstWhere(Math.min(least,columns-x),columns-x,wide=>heightOf(group,wide)<=height);bands[bands.length-1].
push({group,x,width});x+=width+gap}return bands}function firstWhere(from,to,test){let[low,high]=[from,to];while(low<high){
const middle=low+high>>1;if(test(middle))high=middle;else low=middle+1}return low}var GAPPED=3;var NEAR2=.3;var NAMED=.85;var HEADING={width:13,height:1.9};var LARGEST=4.5;var PILES=[0,1,2,4];var Layout=class{constructor(scene,width,height,em){
this.scene=scene;this.tileOf=new Int32Array(scene.strip.length);this.offsetOf=new Int32Array(scene.strip.length);this.groups=
[];this.node=[];this.size=[];const squares2=this.#cut();this.width=new Int32Array(this.size.length);this.along=new Int32Array(
this.size.length+1);this.x=new Int32Array(this.size.length);this.y=new Int32Array(this.size.length);const{pitch,room,headings,
rows}=this.#fit(width,height,em);this.pitch=pitch;this.headings=headings;this.rows=rows;this.columns=this.#place(room);this.
cells=this.#paint(squares2)}at(x,y){const run=x>=0&&x<this.columns?this.cells[y*this.columns+x]??-1:-1;if(run<0)return null;
const tile=this.tileOf[run];const inRun=(y-this.y[tile])*this.width[tile]+x-this.x[tile]-this.offsetOf[run];const{start,
millis}=this.scene.strip;const last=Math.ceil((start[run]+millis[run])/1e3)-1;return{run,square:Math.min(Math.ceil(start[run]/
1e3)+inRun,last)}}firstCell(run){const[tile,offset]=[this.tileOf[run],this.offsetOf[run]];const width=this.width[tile]||
1;return{x:this.x[tile]+offset%width,y:this.y[tile]+Math.floor(offset/width)}}fromNearestTile(x,y){let nearest=0;let least=Number.
POSITIVE_INFINITY;for(let tile=0;tile<this.x.length;tile++){const across=Math.max(this.x[tile]-x,x-this.x[tile]-this.width[tile],
0);const down=Math.max(this.y[tile]-y,y-this.y[tile]-this.size[tile]/(this.width[tile]||1),0);if(across+down>=least)continue;
nearest=tile;least=across+down}return{tile:nearest,x:x-(this.x[nearest]??0),y:y-(this.y[nearest]??0)}}#cut(){const{strip,
order,group,groupNames}=this.scene;const squares2=new Int32Array(strip.length);const busy=strip.stateMask("busy");let[tile,
code,millis]=[-1,-1,0];let current={name:"",from:0,to:0,rows:1,widest:0,size:0,busy:0};for(let n=0;n<order.length;n++){const run=order[n];
if(group[run]!==code){current={name:groupNames[group[run]],from:tile+1,to:0,rows:1,widest:0,size:0,busy:0};this.groups.push(
current)}if(group[run]!==code||strip.node[run]!==this.node[tile]){code=group[run];this.node[++tile]=strip.node[run];this.
size[tile]=millis=0;current.to=tile+1}millis+=strip.millis[run];this.tileOf[run]=tile;this.offsetOf[run]=this.size[tile];
this.size[tile]=Math.ceil(millis/1e3);squares2[run]=this.size[tile]-this.offsetOf[run];current.size+=strip.millis[run]/1e3;
current.busy+=busy[strip.state[run]]*strip.millis[run]/1e3}return squares2}#shape(){let[area,widest]=[1,1];for(const group of this.
groups){const largest=this.size.slice(group.from,group.to).reduce((a,b)=>Math.max(a,b));const typical=Math.max(group.size/
(group.to-group.from),largest/16,1);group.rows=1<<Math.floor(Math.log2(typical)/2+.3);for(let tile=group.from;tile<group.
to;tile++){this.width[tile]=Math.ceil(this.size[tile]/group.rows);area+=(this.width[tile]+1)*(group.rows+1);this.along[tile+
1]=this.along[tile]+this.width[tile]+1;group.widest=Math.max(group.widest,this.width[tile])}widest=Math.max(widest,group.
widest+1)}return{area,widest}}#fit(width,height,em){const{area,widest}=this.#shape();const headingWidth=Math.min(HEADING.
width,width/em/2-1.5);const abreast=Math.max(Math.floor(width/((headingWidth+1)*em)),1);const titled=Math.ceil(this.groups.
length/abreast)*HEADING.height*em<.45*height;const heightOf=(group,wide)=>wide<group.widest?Number.POSITIVE_INFINITY:this.#shelves(
group,wide).length*(group.rows+1);let pitch=Math.min(Math.sqrt(width*height/area),width/widest,LARGEST*em);for(;;pitch=pitch>
GAPPED?pitch-1:pitch*.97){if(pitch>=GAPPED)pitch=Math.floor(pitch);const lettering=(titled?HEADING.height:0)+(pitch>=NAMED*
em?NAMED:0);const room={columns:Math.floor(width/pitch),gap:Math.max(titled?Math.round(.75*em/pitch):0,2),above:Math.max(
Math.ceil(lettering*em/pitch),titled?1:2),least:titled?Math.max(Math.ceil(headingWidth*em/pitch),1):1};for(const pile of titled?
PILES:[0]){const bands=inBands(this.groups,heightOf,room,pile*room.above);if(bands.rows*pitch<=height||pitch<.05)return{
pitch,room,...bands}}}}#shelves({from,to},width){const firsts=[];for(let first=from;first<to;){firsts.push(first);const end=this.
along[first]+width+1;first=firstWhere(first+1,to,tile=>this.along[tile+1]>end)}return firsts}#place({columns,least}){let used=0;
for(const{group,x,y,width}of this.headings){const firsts=this.#shelves(group,width);used=Math.max(used,Math.min(x+least,
columns));for(const[shelf,first]of firsts.entries()){for(let tile=first;tile<(firsts[shelf+1]??group.to);tile++){this.x[tile]=
x+this.along[tile]-this.along[first];this.y[tile]=y+shelf*(group.rows+1);used=Math.max(used,this.x[tile]+this.width[tile])}}}
return used}#paint(squares2){const{columns,scene}=this;const cells=new Int32Array(columns*this.rows).fill(-1);for(let n=0;n<
scene.order.length;n++){const run=scene.order[n];const tile=this.tileOf[run];const width=this.width[tile];let across=this.
offsetOf[run]%width;let row=(this.y[tile]+(this.offsetOf[run]-across)/width)*columns+this.x[tile];for(let left=squares2[run];left>
0;left--){cells[row+across]=run;if(++across===width){across=0;row+=columns}}}return cells}};var STYLE={joined:1,outlined:2,dotted:4,dimmed:8,slow:16,flagged:32};var WHITE=4294967295;var NO_STEP=255;function paint(scene,palette,mode,matching2){
const{strip,colours}=scene;const shades=pixels(colours.palettes[palette]);const[background,outline,notWaste]=[colours.background,
colours.outline,colours.excused].map(fromHex);const shade=mode==="recent"&&scene.links?.recentShade||strip.shade;const excused=palette!==
"contrast"?null:shade===strip.shade?strip.excused:scene.links?.recentExcused;const other=otherColours(scene,mode,shades);
const joined2=scene.view==="gpu"?strip.stateMask():strip.stateMask("busy","backfill","claimed");const idle=colours.named.
indexOf("idle");const[finding,farIdle,slowStart]=[colours.finding,colours.farIdle,colours.slowStart].map(fromHex);const lit=mode===
"findings"?withFaults(scene,matching2):matching2;const ofEfficiency=groups=>meanColours(scene,palette,shade,groups);const ofNode=ofEfficiency(
strip.node);const ofRun=mode==="plain"?ofEfficiency(strip.node.map((_,run)=>run)):null;const dotsSlow=palette==="classic"&&
!other&&!ofRun&&mode!=="findings";const busy=strip.states.indexOf("busy");const[colour,far]=[new Uint32Array(strip.length),
new Uint32Array(strip.length)];const style=new Uint8Array(strip.length);for(let run=0;run<strip.length;run++){const[flagged,
isBusy]=[strip.flagged?.[run],strip.state[run]===busy];const chosen2=mode==="findings"&&flagged?finding:other?.(run)||0;
colour[run]=chosen2||(ofRun&&isBusy?ofRun[run]:excused?.[run]?notWaste:shades[shade[run]]);const outlined=colour[run]===
shades[idle];far[run]=chosen2||(outlined?farIdle:isBusy?ofNode[strip.node[run]]:colour[run]);style[run]=(joined2[strip.state[run]]?
STYLE.joined:0)|(outlined?STYLE.outlined:0)|(strip.estimated[run]&&!other&&shade===strip.shade?STYLE.dotted:0)|(dotsSlow&&
colours.slow[shade[run]]?STYLE.slow:0)|(flagged&&mode!=="findings"?STYLE.flagged:0);if(lit&&!lit[run]){colour[run]=mix(background,
colour[run],.13);far[run]=mix(background,far[run],.18);style[run]=style[run]&STYLE.joined|STYLE.dimmed}else if(chosen2===
finding)far[run]=mix(background,finding,.55);else if(matching2&&isBusy&&!chosen2)far[run]=mix(far[run],WHITE,.25)}const litRuns=lit&&
scene.order.filter(run=>lit[run]);const litNodes=litRuns&&new Uint8Array(strip.first.length);if(litNodes)for(const run of litRuns)
litNodes[strip.node[run]]=1;return{colour,far,style,lit:litRuns,litNodes,background,outline,slowStart}}function meanColours({
strip,colours,links},palette,shade,groups){const{named:named2,steps}=colours;const excused=shade===strip.shade?strip.excused:
links?.recentExcused;const[scale,over]=[pixels(colours.far[palette]),named2.indexOf("over")];const[known,used,spared]=[0,
1,2].map(()=>new Float64Array((groups.at(-1)??0)+1));for(let run=0;run<strip.length;run++){if(shade[run]<named2.length&&
shade[run]!==over)continue;known[groups[run]]+=strip.millis[run];used[groups[run]]+=strip.millis[run]*(shade[run]===over?
100:(shade[run]-named2.length)%steps);if(excused?.[run])spared[groups[run]]+=strip.millis[run]}const noFigure=pixels(colours.
palettes[palette].subarray(0,3*named2.length))[named2.indexOf("busy")];return new Uint32Array(known.length).map((_,n)=>known[n]?
scale[Math.round(used[n]/known[n])+(2*spared[n]>known[n]?steps:0)]:noFigure)}function withFaults({strip,marked:marked2,index},matching2){
const nodes=Uint8Array.from(index?.nodes.finding??new Uint8Array(strip.first.length));for(const[name,rows]of Object.entries(
marked2))for(const node of name==="draining"?[]:rows)nodes[node]=1;const unknown=strip.states.indexOf("unknown");return new Uint8Array(
strip.length).map((_,run)=>(strip.flagged?.[run]||nodes[strip.node[run]]||strip.state[run]===unknown)&&(matching2?.[run]??
1)?1:0)}function otherColours({strip,colours,index,links},mode,shades){if(!index||!links||!Object.hasOwn(colours.ramps,mode))
return null;const ramp=pixels(colours.ramps[mode]);const noFigure=shades[colours.named.indexOf("busy")];const at=step2=>step2===
NO_STEP?noFigure:ramp[step2];if(mode==="load"){const serving=strip.stateMask("busy","backfill","claimed","idle");return run=>serving[strip.
state[run]]?at(index.nodes.loadStep[strip.node[run]]):0}const{user,memoryStep,ageStep}=index.jobs;const steps=mode==="us\
er"?user.codes.map(code=>code%ramp.length):mode==="age"?ageStep:memoryStep;const busy=strip.stateMask("busy");return run=>busy[strip.
state[run]]?at(links.job[run]<0?NO_STEP:steps[links.job[run]]):0}function mix(from,to,share){const weight=share*256|0;const redAndBlue=(from&
16711935)*(256-weight)+(to&16711935)*weight>>>8;const green=(from&65280)*(256-weight)+(to&65280)*weight>>>8;return 4278190080|
redAndBlue&16711935|green&65280}function isLight(pixel){return .3*(pixel&255)+.59*(pixel>>8&255)+.11*(pixel>>16&255)>112}
function pixels(rgb){return new Uint32Array(rgb.length/3).map((_,n)=>4278190080|rgb[3*n+2]<<16|rgb[3*n+1]<<8|rgb[3*n])}function fromHex(hex){
return pixels(Uint8Array.from([1,3,5],n=>Number.parseInt(hex.slice(n,n+2),16)))[0]}var CLOSED=2;var MOST_ENLARGED=2e4;function squareSide(pitch){return pitch<GAPPED?pitch:pitch-Math.max(Math.floor(pitch/
10),1)}function inView(corner,pitch,pixels2,cells){return[Math.max(Math.floor(-corner/pitch),0),Math.min(Math.ceil((pixels2-
corner)/pitch),cells)]}function rasterise(image,layout,paint2,place){const pixels2=new Uint32Array(image.data.buffer).fill(
paint2.background);(place.far?sample:squares)(pixels2,image.width,image.height,layout,paint2,place);if(place.pitch<CLOSED)
enlargeLit(pixels2,image.width,image.height,layout,paint2,place)}function sample(pixels2,width,height,{cells,columns,rows},{
far},{pitch,left,top}){const column=new Int32Array(width).map((_,x)=>Math.floor((x-left)/pitch));const[from,to]=[Math.max(
left,0),Math.min(Math.ceil(left+columns*pitch),width)];for(let y=Math.max(top,0),last=-1;y<height;y++){const row=Math.floor(
(y-top)/pitch);if(row>=rows)break;if(row===last)pixels2.copyWithin(y*width,(y-1)*width,y*width);for(let x=from;row!==last&&
x<to;x++){const cell2=row*columns+column[x];let run=cells[cell2];if(run<0&&pitch<CLOSED){const before=column[x]?1:0;run=
cells[cell2-before];if(run<0&&row)run=Math.max(cells[cell2-columns],cells[cell2-columns-before])}if(run>=0)pixels2[y*width+
x]=far[run]}last=row}}function enlargeLit(pixels2,width,height,layout,{far,lit},{pitch,left,top}){for(const run of lit&&
lit.length<=MOST_ENLARGED?lit:[]){const cell2=layout.firstCell(run);const[x,y]=[Math.floor(left+cell2.x*pitch),Math.floor(
top+cell2.y*pitch)];if(x<0||y<0||x+1>=width||y+1>=height)continue;for(const at of[y*width+x,(y+1)*width+x])pixels2[at]=pixels2[at+
1]=far[run]}}function squares(pixels2,width,height,{cells,columns,rows},paint2,place){const{colour,style,background,outline,
slowStart}=paint2;const{pitch,left,top}=place;const side=squareSide(pitch);const dotFrom=Math.floor(side*3/8)||1;const dotTo=Math.
max(side-dotFrom,2);const[firstColumn,endColumn]=inView(left,pitch,width,columns);const[firstRow,endRow]=inView(top,pitch,
height,rows);const[edge,body,dot,gap]=[0,1,2,3].map(()=>new Uint32Array(Math.max(endColumn-firstColumn,0)*pitch));const lineLeft=left+
firstColumn*pitch;const[cutFrom,cutTo]=[Math.max(-lineLeft,0),Math.max(Math.min(width-lineLeft,edge.length),0)];for(let row=firstRow;row<
endRow;row++){for(let column=firstColumn,x=0;column<endColumn;column++,x+=pitch){const cell2=row*columns+column;const run=cells[cell2];
const bits=run<0?0:style[run];const fill3=run<0?background:colour[run];const rim=bits&STYLE.outlined?outline:fill3;const centre=bits&
STYLE.slow?slowStart:bits&STYLE.dotted?background:fill3;const seam=bits&STYLE.joined?mix(background,fill3,.72):background;
const right=column+1<columns&&cells[cell2+1]===run?seam:background;const below=row+1<rows&&cells[cell2+columns]===run?seam:
background;for(let n=0;n<side;n++){edge[x+n]=rim;body[x+n]=n===0||n===side-1?rim:fill3;dot[x+n]=n>=dotFrom&&n<dotTo?centre:
body[x+n];gap[x+n]=below}for(let n=side;n<pitch;n++){edge[x+n]=body[x+n]=dot[x+n]=right;gap[x+n]=right===below?right:background}}
for(let n=0,y=top+row*pitch;n<pitch&&y<height;n++,y++){const line=n>=side?gap:n>=dotFrom&&n<dotTo?dot:n===0||n===side-1?
edge:body;if(y>=0&&cutFrom<cutTo)pixels2.set(line.subarray(cutFrom,cutTo),y*width+lineLeft+cutFrom)}}}var SMALLEST_BADGE=7;var look=getComputedStyle(document.documentElement);function drawNames(pen,layout,{pitch,left,top},em){
const{width,height}=pen.canvas;const{scene,headings}=layout;const names=pitch>=NAMED*em?scene.names:void 0;const[text,muted2,
yellow]=["--text","--muted","--glidein-busy"].map(name=>look.getPropertyValue(name));const headed=(headings[0]?.y??0)*pitch>=
(names?1.2+NAMED:1.2)*em;for(const{group,...heading}of headings){const y=top+heading.y*pitch-(names?NAMED+.45:.5)*em;const end=left+
(heading.x+heading.width)*pitch;let x=Math.max(left+heading.x*pitch,0);if(headed&&y>0&&y<height+em&&x<width&&end>0){pen.
font=`600 ${.95*em}px ${look.fontFamily}`;x+=write(pen,group.name,x,y,end-x,text)+.6*em;pen.font=`${.88*em}px ${look.fontFamily}`;
const[busy,rest]=[number(group.busy,1),scene.view==="sugar"?" busy":` of ${number(group.size,1)} busy`];if(pen.measureText(
busy+rest).width<=end-x){x+=write(pen,busy,x,y,width,scene.view==="glidein"?yellow:muted2);write(pen,rest,x,y,width,muted2)}}}
if(!names)return;const size2=Math.min(.85*pitch,.9*em);pen.font=`${size2}px ${look.fontFamily}`;for(let tile=0;tile<layout.
node.length;tile++){const x=left+layout.x[tile]*pitch;const y=top+layout.y[tile]*pitch-.25*size2;const room=(layout.width[tile]+
.7)*pitch;if(y>0&&y<height+size2&&x<width&&x+room>0&&room>2.5*em){write(pen,names[layout.node[tile]].replace(/^(\D[^.]*)\..*/,
"$1"),x,y,room,muted2)}}}function write(pen,text,x,y,room,colour){let shown2=text;let{width}=pen.measureText(text);for(let keep=Math.
floor(text.length*room/width)-1;width>room;keep--){if(keep<3)return 0;shown2=`${text.slice(0,keep>>1)}\u2026${text.slice(
(keep>>1)-keep)}`;({width}=pen.measureText(shown2))}pen.fillStyle=colour;pen.fillText(shown2,x,y);return width}var Badges=class _Badges{#sprites=new Map;#side=0;constructor({
marks,badges},icons){this.marks=marks??[];this.ofRun=badges??[];this.icons=icons}static async load(status){const icons=(status.
marks??[]).map(({icon})=>icon?Object.assign(new Image,{src:icon}):null);await Promise.all(icons.map(icon=>icon?.decode()));
return new _Badges(status,icons)}draw(pen,{cells,columns,rows},{colour,style},{pitch,left,top,far}){const side=squareSide(
pitch);if(far||side<SMALLEST_BADGE*Math.sqrt(devicePixelRatio))return;if(side!==this.#side)this.#sprites.clear();this.#side=
side;const[firstColumn,endColumn]=inView(left,pitch,pen.canvas.width,columns);const[firstRow,endRow]=inView(top,pitch,pen.
canvas.height,rows);const seen2=new Set;for(let row=firstRow;row<endRow;row++){for(let column=firstColumn;column<endColumn;column++){
const run=cells[row*columns+column];if(run<0||!this.ofRun[run]||style[run]&STYLE.dimmed||seen2.has(run))continue;seen2.add(
run);pen.drawImage(this.#sprite(this.ofRun[run]-1,isLight(colour[run])),left+column*pitch,top+row*pitch)}}}#sprite(mark2,onLight){
const[key,side]=[`${mark2} ${onLight}`,this.#side];const known=this.#sprites.get(key);if(known)return known;const sprite=Object.
assign(document.createElement("canvas"),{width:side,height:side});const pen=sprite.getContext("2d");const icon=this.icons[mark2];
if(icon){const scale=(side<16?side:side*.8)/Math.max(icon.width,icon.height);const[width,height]=[icon.width*scale,icon.
height*scale];pen.drawImage(icon,(side-width)/2,(side-height)/2,width,height)}else{const size2=side<14?side:.4*side+7;pen.
font=`600 ${size2}px ${look.fontFamily}`;pen.textAlign="center";pen.fillStyle=onLight?"#000c":"#fffc";pen.fillText(this.
marks[mark2].letter,side/2,Math.round(side/2+.36*size2),side)}this.#sprites.set(key,sprite);return sprite}};var FIELDS="user|group|job|batch|name|node|partition|queue|site|source|state|type|basis|finding|rack|gpu|reason";var TERM=new RegExp(
`(?:(${FIELDS}):)?("(?:[^"\\\\]|\\\\.)*"|(?:\\[[^\\]]*\\]|\\S)+)`,"gi");function termsOf(text){const terms=[...text.matchAll(
TERM)].filter(([whole])=>!/^[/·,]$/.test(whole));return terms.map(([whole,field="",value])=>({whole,field:field.toLowerCase(),
value,word:unquoted(value)??value}))}function parse(text,known){const terms=termsOf(text);if(terms.length>1&&!terms.some(
({field})=>field)){const phrase=new RegExp(`^${escaped(text.trim())}$`,"im");const test=name=>phrase.test(name);const term=withWords(
matching("group",test,{},known),"",test,test,known);if(findsAny(term))return[term]}return terms.map(({field,value})=>parseTerm(
field,value,known))}function parseTerm(field,value,known){const literal=unquoted(value);const pattern=new RegExp(escaped(
literal??value),"i");const part=name=>pattern.test(name);const whole=literal===null?patternTest(value):name=>name===literal;
const id=idTest(literal??value);const jobTests=literal===null?{id,alias:aliasTest(value),batch:name=>name!==""&&id(name)}:
{id:/^[\w.#/-]+$/.test(literal)?id:whole};const term=matching(field,whole,jobTests,known);if(field)return withWords(term,
field,whole,name=>whole(name)||part(name),known);if(findsAny(term)&&choices(value).length<2)return term;if(findsAny(withWords(
term,"",whole,()=>false,known)))return term;return literal===null?withWords(matching("",part,{},known),"",part,part,known):
withWords(term,"",whole,part,known)}function withWords(term,field,test,textTest,{words,index,states}){if(!words||!index)
return term;const add=(name,mask,labels,passes)=>{if(!field||field===name)mark(mask,labels,text=>text!==""&&passes(text))};
const anyModel=models=>textTest(models)||models.split(", ").some(test);add("name",term.jobs,words.name,test);add("gpu",term.
jobs,words.jobGpu,anyModel);add("gpu",term.nodes,words.nodeGpu,anyModel);add("reason",term.nodes,words.reason,textTest);
const ofNode=state=>!states.includes(state.toLowerCase())&&test(state);add("state",term.nodes,words.state,ofNode);add("s\
tate",term.nodes,words.status,status=>ofNode(status)||status.split("+").some(ofNode));const names=["",...index.findings.
map(kindAndTitle=>kindAndTitle.join("\n"))];const ofFinding=lines=>lines.split("\n").some(test);add("finding",term.jobs,
{names,codes:index.jobs.finding},ofFinding);add("finding",term.nodes,{names,codes:index.nodes.finding},ofFinding);return term}
function mark(mask,{names,codes},passes){const hits=names.map(passes);if(hits.includes(true)){for(let n=0;n<codes.length;n++)
if(hits[codes[n]])mask[n]=1}}function needsJobs(text,known){const held=["partition","site","source","state",known.names&&
"node"];return termsOf(text).some(({whole,field})=>field?!held.includes(field):!parse(whole,known).some(findsAny))}var findsAny=term=>Object.
values(term).some(mask=>mask.includes(1));function matchRuns(terms,strip,links){const found=new Uint8Array(strip.length).
fill(1);for(const{jobs,nodes,states}of terms){const shared=Object.entries(links?.sharers??{}).filter(([run,others])=>found[+run]&&
others.some(job=>jobs[job]));for(let run=0;run<found.length;run++){const job=links?links.job[run]:-1;found[run]&=nodes[strip.
node[run]]|states[strip.state[run]]|(job<0?0:jobs[job])}for(const[run]of shared)found[+run]=1}return found}function matchJobs(terms,strip,links,jobCount){
const found=new Uint8Array(jobCount).fill(1);for(const term of terms){const byPlace=matchRuns([{...term,jobs:new Uint8Array(
jobCount)}],strip,links);const placed=jobsOf(byPlace,links,jobCount);for(let job=0;job<jobCount;job++)found[job]&=term.jobs[job]|
placed[job]}return found}function jobsOf(runs,links,jobCount){const jobs=new Uint8Array(jobCount);for(let run=0;run<runs.length;run++)if(runs[run]&&
links.job[run]>=0)jobs[links.job[run]]=1;for(const[run,others]of Object.entries(links.sharers))for(const job of runs[+run]?
others:[])jobs[job]=1;return jobs}function marked(mask){const places=[];for(let n=0;n<mask.length;n++)if(mask[n])places.
push(n);return places}function matching(field,test,jobTests,{nodes,states,index,ids,names=index?.nodes.names}){const wanted=name=>!field||
field===name;const markEach=(mask,names2,passes)=>{for(let n=0;n<names2.length;n++)if(passes(names2[n]))mask[n]=1};const without=separator=>name=>test(
name)||test(name.split(separator,1)[0]);const term={jobs:new Uint8Array(index?.jobs.judged.length??0),nodes:new Uint8Array(
nodes.glidein.length),states:Uint8Array.from(states,state=>Number(wanted("state")&&test(state)))};for(const key of["sour\
ce","site"])if(wanted(key))mark(term.nodes,nodes[key],test);const anyOf=names2=>names2.split(",").some(test);if(wanted("\
partition"))mark(term.nodes,nodes.partitions,anyOf);if(names&&wanted("node"))markEach(term.nodes,names,without("."));if(!index)
return term;if(wanted("rack")&&index.nodes.rack)mark(term.nodes,index.nodes.rack,test);if(wanted("user"))mark(term.jobs,
index.jobs.user,index.jobs.user.names.some(test)?test:without("@"));if(wanted("queue")||field==="partition")mark(term.jobs,
index.jobs.queue,anyOf);for(const key of["group","state","source"])if(wanted(key))mark(term.jobs,index.jobs[key],test);if(field===
"type"||field==="basis"||field==="site")mark(term.jobs,index.jobs[field],test);if(ids&&wanted("job")){markEach(term.jobs,
ids.ids,jobTests.id??test);mark(term.jobs,ids.alias,jobTests.alias??test);if(jobTests.batch)mark(term.jobs,ids.batch,jobTests.
batch)}if(ids&&wanted("batch"))mark(term.jobs,ids.batch,test);return term}function unquoted(value){try{return value.startsWith(
'"')?JSON.parse(value):null}catch{return value.replaceAll('"',"")}}var NO_JOBS_IN_THE_PAST="The replay can be searched only by node, partition, site, source and state";function showMatches(scene,text,ids,past,words){
const{strip,index,links,squares:squares2}=scene;const known={nodes:squares2.nodes,states:strip.states,names:scene.names,
index,ids,words};const terms=parse(text,known);const line=fill(byId("matches"));if(!terms.length)return null;const lit=matchRuns(
terms,strip,links);const runs=scene.order.filter(run=>lit[run]);const onNode=new Uint8Array(squares2.nodes.glidein.length);
for(const run of runs)onNode[strip.node[run]]=1;const nodes=marked(onNode);const size2=runs.reduce((millis,run)=>millis+
strip.millis[run],0)/1e3;const none=past&&needsJobs(text,known)?NO_JOBS_IN_THE_PAST:"Nothing here matches";const totals=nodes.
length?`${count(size2,scene.unit)} on ${count(nodes.length,"node")}`:none;fill(line,totals,...ids?aboutJobs(scene,terms,
text,runs,nodes,ids):[],elsewhere(scene,lit,text));return lit}function aboutJobs({strip,index,links,squares:squares2,colours,
view},terms,text,runs,nodes,{ids}){if(!index||!links)return[];const matching2=matchJobs(terms,Strip.of(squares2.cores,colours),
index.cores,ids.length);const shown2=new Uint8Array(strip.length);for(const run of runs)shown2[run]=1;const[all,inView2]=[
marked(matching2),jobsOf(shown2,links,ids.length)];const here=all.filter(job=>inView2[job]);const efficiency2=view==="gp\
u"?meanEfficiency(here,index):efficiencyOn(runs,strip,index,matching2);const toNode=nodes.length===1&&nodeLink(index.nodes.
names[nodes[0]],label(squares2.nodes.source,nodes[0]));const toJobs=all.length===1?jobLink(label(index.jobs.source,all[0]),
ids[all[0]],"Open the job"):all.length>1&&el("a",{href:address("jobs.html",{q:text})},`List all ${count(all.length,"job")}`);
return[here.length>0&&`, ${count(here.length,"job")}`,isKnown(efficiency2)&&`, ${percent(efficiency2)} efficient`,...terms.
some(term=>term.jobs[all[0]])?[toJobs,toNode]:[toNode,toJobs]]}function elsewhere({strip,squares:squares2,view},lit,text){
if(view==="gpu"||view==="sugar"&&!squares2.nodes.glidein.includes(0))return null;const other=Number(view!=="glidein");const millis=lit.
reduce((sum,on,run)=>on&&squares2.nodes.glidein[strip.node[run]]===other?sum+strip.millis[run]:sum,0);const[page,place]=other?
["glidein.html","on glideins"]:["index.html","on the wall"];return millis>0&&el("a",{href:address(page,{q:text})},`${count(
millis/1e3,"core")} ${place}`)}var BOUNDS=["","at most ","at least ","roughly "];var PROOFS={upper_bound:"An upper bound",lower_bound:"A lower bound",peak:"\
A peak",sample:"Sampled",part:"Only a part",unknown:"Not known"};function bounded({caveats},figure,value,format){const has=proof=>Number(
caveats.some(each=>each.figure===figure&&each.proof===proof));return withBound(has("upper_bound")+2*has("lower_bound"),value,
format)}function withBound(bound,value,format){const text=BOUNDS[isKnown(value)?bound:0]+format(value);if(/^at least 0( |$)/.
test(text))return format(null);return text==="at most 0 %"?"under 1 %":text}function proves({proof,why}){return`${PROOFS[proof]}\
: ${why}`}function resident(job){const[now,peak]=[job.resident,job.resident_peak].map(bytes=>bounded(job,"memory",bytes,
size));if(job.resident_peak===null)return now;return job.resident===null?`peak ${peak}`:`${now}, peak ${peak}`}function efficiency(job,watched,old){
const figure=bounded(job,"cpu",job.efficiency,percent);if(figure===percent(null))return figure;const age=job.wall!==null&&
job.cpu_wall!==null?job.wall-job.cpu_wall:0;const sampled=job.samples===1?"the latest sample":`the mean of ${number(job.
samples)} samples`;const notes=[{rate:sampled,estimated:"estimated from the node's load"}[job.basis]??job.basis,job.cores_measured!==
null&&`on ${count(job.cores_measured,"core")} only`,isKnown(watched)?`watched for ${duration(watched)}`:job.seconds_measured!==
null&&`over ${duration(job.seconds_measured)} of its run`,age>=old&&`${duration(age)} old`];return`${figure} (${notes.filter(
Boolean).join(", ")})`}var SIDE={least:.2,usual:.8,most:1.5};var tilesByMark=new WeakMap;function drawMarks(pen,layout,paint2,place,em){const{marks,
ringed}=layout.scene.colours;const area=Math.max(pen.canvas.width*pen.canvas.height,layout.cells.length*place.pitch**2);
const{litNodes}=paint2;const isLit=tile=>!litNodes||litNodes[layout.node[tile]]>0;pen.save();pen.lineJoin="round";if(!place.
far)drawCorners(pen,layout,paint2,place,em);for(const[name,all]of markedTiles(layout)){if(name==="down"&&!place.far)continue;
const{colour,points,filled,share}=marks[name];const tiles=all.filter(isLit);const side=Math.min(Math.max(Math.sqrt(share*
area/tiles.length),SIDE.least*em),SIDE.usual*em);const path=new Path2D;let smallest=Number.POSITIVE_INFINITY;for(const box2 of boxes(
pen,layout,place,tiles,em)){const inside=Math.min(.6*box2.width,.6*box2.height,SIDE.most*em);const covers=name==="down"||
name==="failing";const[width,height]=[box2.width,box2.height].map(length=>Math.max(covers?length:inside,side));for(const[
n,[x,y]]of points.entries()){path[n?"lineTo":"moveTo"](Math.round(box2.x+(x-.5)*width),Math.round(box2.y+(y-.5)*height))}
path.closePath();smallest=Math.min(smallest,width,height)}const thickness=Math.min(Math.max(smallest/9,1),.2*em);if(smallest>=
.35*em)stroke(pen,path,"#000",(filled?0:thickness)+.16*em);if(filled)Object.assign(pen,{fillStyle:colour}).fill(path);else
stroke(pen,path,colour,thickness)}if(place.far){const few=paint2.lit&&paint2.lit.length<=64*ringed&&new Set(paint2.lit.map(
run=>layout.tileOf[run]));const tiles=few&&few.size<=ringed?[...few]:(markedTiles(layout).get("down")??[]).filter(isLit);
if(tiles.length<=ringed)drawRings(pen,boxes(pen,layout,place,tiles,em),em)}pen.restore()}function markedTiles(layout){const known=tilesByMark.
get(layout);if(known)return known;const entries=Object.entries(layout.scene.marked).reverse();const markOf=new Map(entries.
flatMap(([name,nodes])=>nodes.map(node=>[node,name])));const tiles=new Map(entries.map(([name])=>[name,[]]));for(const[tile,
node]of layout.node.entries())if(layout.size[tile])tiles.get(markOf.get(node)??"")?.push(tile);tilesByMark.set(layout,tiles);
return tiles}function boxes({canvas},layout,{pitch,left,top,far},tiles,em){const gap=far?0:pitch-squareSide(pitch);const all=tiles.
map(tile=>{const width=layout.width[tile]*pitch-gap;const height=Math.ceil(layout.size[tile]/(layout.width[tile]||1))*pitch-
gap;return{x:left+layout.x[tile]*pitch+width/2,y:top+layout.y[tile]*pitch+height/2,width,height}});return all.filter(({x,
y,width,height})=>Math.abs(x-canvas.width/2)<canvas.width/2+width+em&&Math.abs(y-canvas.height/2)<canvas.height/2+height+
em)}function drawRings(pen,around,em){const path=new Path2D;for(const{x,y,width,height}of around){if(width*height>.4*em**
2)continue;const radius=Math.max(Math.hypot(width,height)/2,.6*em)+.4*em;path.moveTo(x+radius,y);path.arc(x,y,radius,0,2*
Math.PI)}stroke(pen,path,"#000",.3*em);stroke(pen,path,"#fff",.14*em)}function drawCorners(pen,layout,{style},{pitch,left,
top},em){const{order,colours}=layout.scene;const side=squareSide(pitch);const length=Math.round(Math.min(side/2,.25*side+
.2*em));pen.fillStyle=colours.finding;for(let n=0;n<order.length;n++){const run=order[n];if(!(style[run]&STYLE.flagged))
continue;const cell2=layout.firstCell(run);const[x,y]=[left+cell2.x*pitch+side,top+cell2.y*pitch];if(x<0||y+length<0||x-
length>pen.canvas.width||y>pen.canvas.height)continue;if(layout.cells[cell2.y*layout.columns+cell2.x]!==run)continue;pen.
beginPath();pen.moveTo(x-length,y);pen.lineTo(x,y);pen.lineTo(x,y+length);pen.fill()}}var stroke=(pen,path,strokeStyle,lineWidth)=>Object.
assign(pen,{strokeStyle,lineWidth}).stroke(path);var CLOSEST=5;var Stage=class{layout=null;camera={zoom:1,tile:0,x:0,y:0,node:""};#scene=null;#look=null;#focus=null;#image=null;#em=16;#request=0;constructor(canvas){
this.canvas=canvas;this.frame=canvas.parentElement;this.pen=canvas.getContext("2d")}show(scene,paint2,badges){this.#look=
{paint:paint2,badges};this.#focus=null;this.#scene=scene;this.fit()}fit(){const scene=this.#scene;const box2=this.frame.
getBoundingClientRect();const[width,height]=[box2.width,box2.height].map(length=>Math.floor(length*devicePixelRatio));if(!scene||
!width||!height)return;if(width!==this.#image?.width||height!==this.#image.height){Object.assign(this.canvas,{width,height});
Object.assign(this.canvas.style,{width:`${width/devicePixelRatio}px`,height:`${height/devicePixelRatio}px`});this.#image=
new ImageData(width,height);this.layout=null}this.#em=Number.parseFloat(getComputedStyle(document.documentElement).fontSize)*
devicePixelRatio;if(this.layout?.scene!==scene)this.layout=new Layout(scene,width,height,this.#em);this.camera.node||=this.
camera.zoom>1?nodeKey(this.layout,this.camera.tile):"";if(this.camera.node)this.camera.tile=tileOfNode(this.layout,this.
camera.node,this.camera.tile)??this.camera.tile;this.#draw()}get place(){const{pitch:whole=1,columns=1,rows=1,x=[],y=[]}=this.
layout??{};const scale=whole*this.camera.zoom;const pitch=scale<GAPPED?scale:Math.round(scale);const corner=(pixels2,length,middle,slack)=>Math.
round(length<=pixels2?(pixels2-length)*slack:clamp(pixels2/2-middle*pitch,pixels2-length,0));const tile=clamp(this.camera.
tile,0,x.length-1);const left=corner(this.canvas.width,columns*pitch,(x[tile]??0)+this.camera.x,.5);const top=corner(this.
canvas.height,rows*pitch,(y[tile]??0)+this.camera.y,.3);return{pitch,left,top,far:pitch<Math.max(NEAR2*this.#em,GAPPED)}}move(factor,about,by={
x:0,y:0}){if(!this.layout)return;const{width,height}=this.canvas;const{columns,rows,pitch:whole}=this.layout;const fixed=about?
this.#onCanvas(about):{x:width/2,y:height/2};const before=this.place;this.camera.zoom=clamp(this.camera.zoom*factor,1,Math.
max(CLOSEST*this.#em/whole,1));const{pitch}=this.place;const middle=(at,corner,shift,pixels2,cells)=>{const fromCorner=(at-
corner)*pitch/before.pitch+pixels2/2-at-shift*devicePixelRatio;const margin=Math.min(pixels2/pitch,cells)/2;return clamp(
fromCorner/pitch,margin,cells-margin)};const x=middle(fixed.x,before.left,by.x,width,columns);Object.assign(this.camera,
this.layout.fromNearestTile(x,middle(fixed.y,before.top,by.y,height,rows)));this.camera.node=nodeKey(this.layout,this.camera.
tile);this.#drawSoon()}cellAt(point){const[{x,y},{pitch,left,top}]=[this.#onCanvas(point),this.place];const cell2={x:Math.
floor((x-left)/pitch),y:Math.floor((y-top)/pitch)};const near=pitch<CLOSED?[0,1].flatMap(up=>[0,1].map(back=>({x:cell2.x-
back,y:cell2.y-up}))):[];return near.find(each=>this.layout?.at(each.x,each.y))??cell2}pointOf(cell2){const[box2,{pitch,
left,top}]=[this.canvas.getBoundingClientRect(),this.place];const x=box2.left+(left+(cell2.x+.5)*pitch)/devicePixelRatio;
return{x,y:box2.top+(top+(cell2.y+.5)*pitch)/devicePixelRatio}}light(focus){if(focus||this.#focus)this.#drawSoon();this.#focus=
focus}#onCanvas({x,y}){const box2=this.canvas.getBoundingClientRect();return{x:(x-box2.left)*devicePixelRatio,y:(y-box2.
top)*devicePixelRatio}}#drawSoon(){this.#request||=requestAnimationFrame(()=>this.#draw())}#draw(){cancelAnimationFrame(
this.#request);this.#request=0;const{layout,pen,place}=this;if(!layout||!this.#look||!this.#image)return;const{paint:paint2,
badges}=this.#look;const colours=place.far?paint2.far:paint2.colour;const lit=(this.#focus?.runs??[]).map(run=>[run,colours[run]]);
for(const[run,colour]of lit)colours[run]=mix(colour,WHITE,.55);rasterise(this.#image,layout,paint2,place);pen.putImageData(
this.#image,0,0);badges?.draw(pen,layout,paint2,place);for(const[run,colour]of lit)colours[run]=colour;drawMarks(pen,layout,
paint2,place,this.#em);drawNames(pen,layout,place,this.#em);if(this.#focus){const{x,y}=this.#focus.cell;const side=squareSide(
place.pitch);pen.strokeStyle="#fff";pen.lineWidth=2*Math.round(devicePixelRatio);pen.strokeRect(place.left+x*place.pitch-
1,place.top+y*place.pitch-1,side+2,side+2)}document.documentElement.toggleAttribute("data-far",place.far);this.canvas.toggleAttribute(
"data-zoomed",this.camera.zoom>1)}};var clamp=(value,least,most)=>Math.min(Math.max(value,least),most);var IN_FULL=2;var LISTED=12;var box=byId("tooltip");function jobsAt({strip,links},{run,square}){return links?jobsOn(links,
[run,...strip.runsOn(strip.node[run],square)]):[]}async function pageOf(generation,scene,spot){const{index,strip,squares:squares2}=scene;
if(!scene.names)return null;const jobs=jobsAt(scene,spot);const node=strip.node[spot.run];if(!index||jobs.length!==1)return nodeAddress(
scene.names[node],label(squares2.nodes.source,node));return jobAddress(label(index.jobs.source,jobs[0]),(await generation.
job(jobs[0])).id)}async function describe(generation,scene,spot){const{strip,index,squares:squares2,unit}=scene;const state=strip.
states[strip.state[spot.run]];const host=strip.node[spot.run];if(!index){return[el("b",{},scene.names?.[host]??scene.groupNames[scene.
group[spot.run]]),el("p",{},...fromShade(scene,spot.run)),squares2.nodes.failing?.includes(host)&&el("p",{},"Jobs fail a\
t once on this node.")]}const numbers=jobsAt(scene,spot);const[node,...jobs]=await Promise.all([generation.node(host),...numbers.
slice(0,LISTED).map(generation.job)]);const finding=index.findings[index.nodes.finding[host]-1];const about=facts([["sta\
te",joined([state!=="busy"&&swatch(state),state]," "),state==="busy"&&!jobs.length&&", with an unknown job"],["note",node.
note],["finding",finding?.[1]],["load",number(node.load,2)],...scene.view==="gpu"?gpuFacts(node.gpus[spot.square]):[]]);
return[el("p",{},el("b",{},nodeLink(node.name,label(squares2.nodes.source,host)))," ",muted(`${unit} ${spot.square}`)),about,
...jobs.map((job,n)=>el("div",{class:"job"},(jobs.length>IN_FULL?briefly:inFull)(job,numbers[n],index))),numbers.length>
LISTED&&el("p",{},muted(`and ${count(numbers.length-LISTED,"more job")}`))]}function showTooltip(content,{x,y},pinned){fill(
box,...content).hidden=false;box.toggleAttribute("data-pinned",pinned);for(const link of box.querySelectorAll("a"))link.
tabIndex=-1;const{width,height}=box.getBoundingClientRect();const left=x+18+width<innerWidth?x+18:x-18-width;const top=y+
18+height<innerHeight?y+18:y-18-height;box.style.left=`${clamp(left,4,innerWidth-width-4)}px`;box.style.top=`${Math.max(
top,4)}px`}function hideTooltip(){box.hidden=true}function fromShade({strip,colours:{named:named2,steps},view},run){const[
state,shade]=[strip.states[strip.state[run]],strip.shade[run]];if(state!=="busy")return[swatch(named2[shade]),` ${state}`];
const figure={young:"a job that has just begun",over:"efficiency over 120 %"}[named2[shade]];const graded=percent(shade<
named2.length?null:(shade-named2.length)%steps/100);return[`busy, ${figure??`${view==="gpu"?"use":"efficiency"} ${graded}`}`,
strip.estimated[run]===1&&" (estimated)",strip.excused?.[run]===1&&", which is excused"]}function gpuFacts(gpu){const used=gpu.
state==="busy"||gpu.state==="backfill";const of=gpu.memory===null?"":` of ${size(gpu.memory)}`;return[["model",gpu.model||
"unknown"],["use",used&&percent(gpu.use)+(gpu.mean&&gpu.use!==null?", its job's mean":"")],["memory",used?sizeAndPeak(gpu.
memory_used,gpu.memory_peak)+of:size(gpu.memory)]]}function inFull(job,row,{jobs,findings,excuses,oldFigure}){return facts(
[["user",el("b",{},label(jobs.user,row)||"unknown"),job.group&&muted(` ${job.group}`)],["job",jobLink(label(jobs.source,
row),job.id,job.alias),job.alias&&muted(` ${job.id}`)],["name",job.name.slice(0,200)],["holds",count(job.cores,"core"),job.
nodes.length>1&&` on ${job.nodes.length} nodes`,job.state!=="running"&&`, ${job.state}`,job.phase&&`, ${job.phase}`],["w\
all time",duration(job.wall)],["CPU time",bounded(job,"cpu",job.cpu,duration)],["efficiency",el("b",{},efficiency(job,jobs.
watched[row],oldFigure))],["recently",isKnown(jobs.recent[row])&&bounded(job,"cpu",jobs.recent[row],percent)],["resident",
resident(job)],["virtual",sizeAndPeak(job.virtual,job.virtual_peak)],["finding",findings[jobs.finding[row]-1]?.[1]],["ex\
cused",excuses[jobs.excuse[row]]],["CPU figure",job.caveats.filter(({figure})=>figure==="cpu").map(proves).join(". ")]])}
function briefly(job,row,{jobs}){const figures=[label(jobs.user,row),count(job.cores,"core"),`efficiency ${bounded(job,"\
cpu",job.efficiency,percent)}`,jobs.excuse[row]>0&&"excused"];return el("p",{},jobLink(label(jobs.source,row),job.id,job.
alias),el("br"),muted(joined(figures)))}var Pointing=class{#data=null;#target=null;#begin=()=>{};#usable=new Promise(resolve=>{this.#begin=()=>resolve(null)});constructor(stage2){
this.stage=stage2}use(generation,scene){const target=this.#target;this.#data={generation,scene};this.#begin();this.#target=
null;const{layout}=this.stage;if(target)this.point(layout&&target.noted&&cellOf(layout,target.noted),target.pinned)}tap(cell2){
const again=this.#isAt(cell2);this.point(again?null:cell2,true);if(again)this.open(cell2,false)}#isAt({x,y}){return x===
this.#target?.cell.x&&y===this.#target.cell.y}async point(cell2,pinned=false){if(cell2&&this.#isAt(cell2))return;const target=cell2&&
{cell:cell2,pinned,noted:this.stage.layout&&bookmark(this.stage.layout,cell2)};this.#target=target;const spot=cell2&&this.
stage.layout?.at(cell2.x,cell2.y);if(!cell2||!spot||!this.#data||this.stage.canvas.hidden){this.stage.light(null);return hideTooltip()}
const{generation,scene}=this.#data;this.stage.light({cell:cell2,runs:scene.links?runsOf(jobsAt(scene,spot),scene.links):
[]});const content=await describe(generation,scene,spot).catch(()=>["These details are no longer on the server."]);if(target===
this.#target)showTooltip(content,this.stage.pointOf(cell2),pinned)}async open(cell2,apart){await this.#usable;const spot=this.
stage.layout?.at(cell2.x,cell2.y);const page=spot&&this.#data&&await pageOf(this.#data.generation,this.#data.scene,spot);
if(page)window.open(page,apart?"_blank":"_self")}};function runsOf(jobs,links){const shared=Object.entries(links.sharers).
filter(([,others])=>others.some(job=>jobs.includes(job)));const runs=new Set(shared.map(([run])=>Number(run)));for(const job of jobs){
for(let run=links.job.indexOf(job);run>=0;run=links.job.indexOf(job,run+1))runs.add(run)}return[...runs]}var Scene=class{constructor(squares2,colours,view,grouping,index){this.squares=squares2;this.colours=colours;this.view=view;
this.unit=view==="gpu"?"GPU":"core";this.strip=Strip.of(view==="gpu"?squares2.gpus:squares2.cores,colours);this.index=index;
this.names=index?.nodes.names;this.marked=squares2.nodes.marked??this.#oldMarks();const{names,codes}=this.#groups(grouping);
this.groupNames=names;this.group=codes;this.order=sortedByGroup(this.#shown(),codes,names.length)}get links(){return this.
index?.[this.view==="gpu"?"gpus":"cores"]}#oldMarks(){const{node,state,states}=this.strip;const down=new Set(node.filter(
(_,run)=>states[state[run]]==="down"));return{down:[...down],failing:this.squares.nodes.failing??[]}}#shown(){const{strip,
view}=this;const{glidein,nested}=this.squares.nodes;const wanted=Number(view==="glidein"||view==="sugar"&&!glidein.includes(
0));const states=view==="sugar"?strip.stateMask("busy","backfill"):strip.stateMask(...strip.states);const shown2=new Uint8Array(
strip.length);for(let run=0;run<strip.length;run++){const node=strip.node[run];shown2[run]=(view==="gpu"?!nested[node]:glidein[node]===
wanted)?states[strip.state[run]]:0}return shown2}#groups(grouping){const{strip,index,links}=this;const{nodes}=this.squares;
if(grouping==="user"&&index&&links){const{names:names2,codes:codes2}=index.jobs.user;const ofRun=Int32Array.from(links.job).
map(job=>job<0?names2.length:codes2[job]);return{names:[...names2,"no known job"],codes:ofRun}}const{source,partition,site}=nodes;
const chosen2=new Map(Object.entries({source,partition,site,rack:index?.nodes.rack})).get(grouping);if(!chosen2&&strip.model)
return strip.model;const{names,codes}=chosen2??nodes.home;return{names:names.map(name=>name||`no ${grouping}`),codes:strip.
node.map(node=>codes[node])}}};function sortedByGroup(shown2,group,groups){const next=new Int32Array(groups+1);for(let run=0;run<
shown2.length;run++)next[group[run]+1]+=shown2[run];for(let n=0;n<groups;n++)next[n+1]+=next[n];const order=new Int32Array(
next[groups]);for(let run=0;run<shown2.length;run++)if(shown2[run])order[next[group[run]]++]=run;return order}var stage=new Stage(byId("wall",HTMLCanvasElement));var pointing=new Pointing(stage);var latest=null;var drawn={key:"",scene:null};
var requests=0;var saving=0;async function draw(){const[generation,request]=[latest,++requests];if(!generation)return;const status=await generation.
status();const[view,frame,text]=[currentView(status),chosenFrame(status.frames),searchText()];const[colour,group,asText]=[
chosen("colour",frame>0),chosen("group",frame>0),isOn("table")];const named2=isAdmin&&!frame;const needsIndex=text||asText||
stage.camera.node||colour!=="efficiency"||group==="user"||group==="rack";const[squares2,colours,badges,index,ids,nodes,pastNames,
words]=await Promise.all([frame?load(`frames/${frame}.js`):generation.squares(),generation.colours(),named2&&view!=="gpu"?
Badges.load(status):null,named2&&(needsIndex||drawn.scene)?generation.index():void 0,named2&&text?generation.ids():void 0,
named2&&asText?generation.nodes():null,isAdmin&&frame?load(`frames/${frame}.names.js`).catch(console.warn):null,named2&&
text?generation.words():void 0]);if(request!==requests)return;const key=[generation.name,view,frame,group].join();const scene=key===
drawn.key&&drawn.scene||new Scene(squares2,colours,view,group,index);scene.index=index;scene.names=index?.nodes.names??pastNames??
void 0;drawn={key,scene};showFragments({...status.fragments.all,...status.fragments[view]},view);showControls(status,frame>
0,draw);document.documentElement.dataset.colour=index?colour:"efficiency";byId("empty").textContent=status.views[view].empty;
byId("empty").hidden=scene.order.length>0;byId("table").hidden=!asText;stage.canvas.hidden=asText;const lit=showMatches(
scene,text,ids,frame>0&&isAdmin,words);byId("matches").prepend(...frameNotice(frame));keepingFocus(()=>fill(byId("table"),
asText&&asTable(scene,lit,nodes)));showReplay(status.frames,frame);stage.show(scene,paint(scene,chosen("palette"),colour,
!frame&&pointedRuns(scene)||lit),badges);if(named2&&!index)generation.index().then(draw).catch(console.warn);else pointing.
use(generation,scene);if(named2&&setting("q"))offerEnded(generation,request).catch(console.warn)}async function offerEnded(generation,request){
const[text,unmatched]=[setting("q"),!byId("matches").querySelector("a")];const link=unmatched&&await offerUser(generation,
text)||await offerJob(generation,text,unmatched);if(link&&request===requests)byId("matches").append(link)}function readCamera(){
clearTimeout(saving);const parts=setting("zoom").split(",");const[zoom=1,tile=0,x=0,y=0]=parts.slice(0,4).filter(Boolean).
map(Number).filter(Number.isFinite);stage.camera={zoom:clamp(zoom,1,400),tile:Math.floor(tile),x,y,node:parts.slice(4).join()}}
function saveCamera(){const{zoom,tile,x,y,node}=stage.camera;const value=zoom>1?[zoom.toFixed(3),tile,x.toFixed(3),y.toFixed(
3),...node?[node]:[]].join():"";change({zoom:value},{step:value&&"zoom",quietly:true})}var reactions={point:(cell2,pinned)=>pointing.
point(cell2,pinned),tap(cell2){saveCamera();pointing.tap(cell2)},open(cell2,apart){saveCamera();pointing.open(cell2,apart)},
moved(){clearTimeout(saving);saving=setTimeout(saveCamera,150)}};listenToPointers(stage,reactions);listenToKeys(stage,reactions);
onAttention(()=>isOn("table")||draw().catch(console.warn));bindControls(factor=>{stage.move(factor);saveCamera()});byId(
"search").addEventListener("focus",()=>isAdmin&&Promise.all([latest?.ids(),latest?.words()]).catch(console.warn));new ResizeObserver(
()=>stage.fit()).observe(stage.frame);onChange("zoom",readCamera);addEventListener("popstate",()=>draw().catch(console.warn));
readCamera();follow(generation=>{latest=generation;return draw()});})();
